import { InputError, refuseOption, setOption } from "../../contracts/errors";
import type { TrainingOptions } from "../../contracts/prepare";
import type { ProblemCode } from "../../contracts/problem-codes";
import { formatCount, formatNumber } from "../../contracts/wording";
import { tokenizerJsonText } from "../../core/tokenizer/as-json";
import { createTokenizer } from "../../core/tokenizer/load";
import { loadModel } from "../../model/load";
import { tokenizerName } from "../../model/load-tokenizer";
import type { JobContext } from "../../worker/context";
import { extendedFolder } from "./extend";
import type { TokenizerFolder } from "./tokenizer-files";

const TRAINING_OPTIONS = {
  vocabSize: "A vocabulary size",
  minFrequency: "A minimum frequency",
  pattern: "A pattern",
  curve: "A curve",
} as const;

/** The tokenizer that `prepare` saves in place of training one, and what the manifest says of it. */
export async function useExisting(
  source: string,
  options: TrainingOptions,
  context: JobContext,
): Promise<{ folder: TokenizerFolder; optionsUsed: Record<string, unknown> }> {
  for (const [name, label] of Object.entries(TRAINING_OPTIONS)) {
    if ((options[name as keyof typeof TRAINING_OPTIONS] ?? false) === false) continue;
    const message = `${label} is for training a tokenizer, but an existing one was given.`;
    refuseOption(message, "Leave out one of them.", setOption(name));
  }
  const { tokenizer: spec, templates } = await loadModel({ tokenizer: source, trainOn: "all" }, context);
  const json = await tokenizerJsonText(spec);
  if (json === undefined) {
    throw new InputError({
      code: "bad-tokenizer",
      message: `A prepared tokenizer needs a tokenizer.json, and this is ${spec.description.gguf ? "a GGUF file" : "a SentencePiece model"}.`,
      fix: "Give the model's Hub id, or a folder that holds its tokenizer.json.",
      at: { file: source },
    });
  }
  const folder = extendedFolder({ tokenizer: await createTokenizer(spec), json, templates }, options);
  const { added_tokens: added = [], vocab_size: size } = folder.summary;
  const warn = (code: ProblemCode, message: string, fix: string): void =>
    context.warn({ code, severity: "warning", message, fix, at: { file: "" } });
  if (added.length > 0) {
    warn(
      "embeddings-must-grow",
      `The tokenizer gained ${formatCount(added.length, "token")}, so the model's embeddings must grow to at least ${formatNumber(size)} rows.`,
      "Call model.resize_token_embeddings(len(tokenizer)) before training.",
    );
  }
  if (options.instruct && templates.length > 0) {
    warn(
      "template-replaced",
      "The instruct template replaces the tokenizer's own.",
      "Turn the instruct option off to keep it.",
    );
  }
  const optionsUsed = {
    tokenizer: { name: tokenizerName(source), fingerprint: spec.fingerprint },
    special_tokens: options.specialTokens,
    named_tokens: options.namedTokens,
    instruct: options.instruct,
  };
  return { folder, optionsUsed };
}
