// The codes of `check`. No zod here: job processes load this file.

export interface CodeDescription {
  /** An error makes a row unusable or surely teaches the wrong thing. */
  severity: "error" | "warning";
  /** `model`: only ever a fault of the tokenizer or template, so no row can be dropped for it. */
  scope: "row" | "model";
  /** Whether finding it takes rendering and tokenizing. */
  needsTokens: boolean;
  summary: string;
  /** Why it harms training. It ends every finding's message. */
  why: string;
  fix: string;
}

export const CHECK_CODES = {
  "invalid-json": {
    severity: "error",
    scope: "row",
    needsTokens: false,
    summary: "The row is not valid JSON",
    why: "One such row stops most loaders.",
    fix: "Mend the row or remove it.",
  },
  "invalid-row": {
    severity: "error",
    scope: "row",
    needsTokens: false,
    summary: "The row does not have the dataset's shape, or cannot be read",
    why: "One such row stops most trainers.",
    fix: "Give the row the fields and types of the others, or drop it.",
  },
  "unknown-role": {
    severity: "error",
    scope: "row",
    needsTokens: false,
    summary: "A turn has a role that templates do not know",
    why: "A template refuses such a turn, leaves it out, or teaches a header that is never used at inference.",
    fix: "Use system, user, assistant or tool.",
  },
  "role-order": {
    severity: "warning",
    scope: "row",
    needsTokens: false,
    summary: "The turns are in an order that no chat has",
    why: "The model learns an order that it will not meet at inference, and strict templates refuse it.",
    fix: "Merge, move or remove the turn.",
  },
  "no-assistant-turn": {
    severity: "error",
    scope: "row",
    needsTokens: false,
    summary: "The conversation has no answer",
    why: "The model has no answer to learn, and a batch of such rows has a loss of NaN.",
    fix: "Add the answer or drop the row.",
  },
  "empty-assistant-turn": {
    severity: "warning",
    scope: "row",
    needsTokens: false,
    summary: "An answer is empty",
    why: "The model learns to answer with nothing.",
    fix: "Fill in the answer or drop the row.",
  },
  "template-error": {
    severity: "error",
    scope: "row",
    needsTokens: true,
    summary: "The chat template fails on the row",
    why: "The trainer stops at this row.",
    fix: "Change the row to suit the template, use another template, or drop the row.",
  },
  "content-dropped": {
    severity: "warning",
    scope: "row",
    needsTokens: true,
    summary: "The template leaves out part of the row",
    why: "The model never sees that text.",
    fix: "Use a template that prints it, or move it into a turn that this one prints.",
  },
  "template-leak": {
    severity: "error",
    scope: "row",
    needsTokens: true,
    summary: "The template prints None, or a Python list or dict",
    why: "The model is trained on Python's spelling of a value, as if it were text.",
    fix: "Give the field as a string, or mend the template.",
  },
  "row-mended": {
    severity: "warning",
    scope: "row",
    needsTokens: true,
    summary: "The row was mended before it was rendered",
    why: "A trainer that reads the file as it stands may fail or see other text.",
    fix: "Correct the row, or train on the output of tokenloom tokenize.",
  },
  "double-bos": {
    severity: "error",
    scope: "row",
    needsTokens: true,
    summary: "The ids start with two BOS tokens",
    why: "The model is trained on a start that it never sees at inference.",
    fix: "Remove the token from the text: it is added for you.",
  },
  "missing-eos": {
    severity: "error",
    scope: "row",
    needsTokens: true,
    summary: "No end token is under the loss",
    why: "The model never learns to stop.",
    fix: "End each answer with the end-of-turn token, under the loss.",
  },
  "turn-end-not-stop": {
    severity: "warning",
    scope: "model",
    needsTokens: true,
    summary: "The token that ends a turn does not stop generation",
    why: "The served model runs on past its answer.",
    fix: "Make it the eos_token, or add its id to eos_token_id in generation_config.json.",
  },
  "pad-is-eos": {
    severity: "warning",
    scope: "model",
    needsTokens: true,
    summary: "The padding token is the end token",
    why: "A collator that masks padding by id masks the end token too, and the model never learns to stop.",
    fix: "Set pad_token to an unused token, or use a collator that masks by position.",
  },
  "special-token-in-content": {
    severity: "warning",
    scope: "row",
    needsTokens: true,
    summary: "A special token is written out in the text",
    why: "It becomes the real control token, which starts or ends a turn where there is none.",
    fix: "Remove it, unless the text is meant to hold control tokens.",
  },
  "unknown-token": {
    severity: "warning",
    scope: "row",
    needsTokens: true,
    summary: "The tokenizer cannot spell part of the text",
    why: "The model sees, and learns to write, the unknown token in its place.",
    fix: "Use a tokenizer that covers the text, or drop the row.",
  },
  "too-long": {
    severity: "warning",
    scope: "row",
    needsTokens: true,
    summary: "The row is longer than the maximum length",
    why: "The trainer does not see the row whole.",
    fix: "Raise the maximum length, or shorten or drop the row.",
  },
  "no-trained-tokens": {
    severity: "error",
    scope: "row",
    needsTokens: true,
    summary: "No token of the row is under the loss",
    why: "The row teaches nothing, and a batch of such rows has a loss of NaN.",
    fix: "Drop the row.",
  },
  "prompt-not-prefix": {
    severity: "warning",
    scope: "row",
    needsTokens: true,
    summary: "The ids at inference are not a prefix of the ids in training",
    why: "At inference the model starts from tokens that it never saw before an answer.",
    fix: "Let the prompt end where a token ends: look at the white space between it and the answer.",
  },
  "bad-tool-call": {
    severity: "error",
    scope: "row",
    needsTokens: true,
    summary: "A tool call is malformed, or does not match the tools",
    why: "The model learns calls that no runtime can carry out.",
    fix: "Mend the call or drop the row.",
  },
  mojibake: {
    severity: "warning",
    scope: "row",
    needsTokens: false,
    summary: "The text was decoded with the wrong encoding",
    why: "The model learns to write the garbled characters.",
    fix: "Read the source as UTF-8 again, or drop the row.",
  },
  duplicate: {
    severity: "warning",
    scope: "row",
    needsTokens: false,
    summary: "The row repeats an earlier one",
    why: "Repeated rows weigh more and are memorized, and they leak across a train/test split.",
    fix: "Drop the repeat.",
  },
  "near-duplicate": {
    severity: "warning",
    scope: "row",
    needsTokens: false,
    summary: "The row is nearly the same as an earlier one",
    why: "Rows so alike weigh more and are memorized, and they leak across a train/test split.",
    fix: "Keep one of the two.",
  },
  "identical-pair": {
    severity: "error",
    scope: "row",
    needsTokens: true,
    summary: "The chosen and the rejected answer are the same",
    why: "The pair gives no gradient.",
    fix: "Drop the pair.",
  },
  overlap: {
    severity: "warning",
    scope: "row",
    needsTokens: false,
    summary: "The row holds a prompt of the evaluation set",
    why: "The evaluation then measures memory, and its score is too high.",
    fix: "Drop the row from the training data.",
  },
} as const satisfies Record<string, CodeDescription>;

export type CheckCode = keyof typeof CHECK_CODES;

export const ALL_CODES = Object.keys(CHECK_CODES) as CheckCode[];

/** The codes that `clean` can drop a row for. */
export const ROW_CODES = ALL_CODES.filter((code) => CHECK_CODES[code].scope === "row");

/** A row with one of these is no row at all, so `clean` always drops it. */
export const UNREADABLE_CODES: readonly CheckCode[] = ["invalid-json", "invalid-row"];

/** What `clean` drops when it is not told. */
export const DEFAULT_DROPS = ROW_CODES.filter((code) => CHECK_CODES[code].severity === "error" || code === "duplicate");
