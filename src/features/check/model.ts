// Faults of the tokenizer and the template, found on a conversation of our own so that no row is blamed.
import type { Encoded, Encoder } from "../../core/encode/encoder";
import type { Conversation } from "../../core/records/record";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { type Fault, quote } from "./fault";

const QUESTION = "Which river is longest";
const ANSWER = "The Nile is longest";
const PROBE: Conversation = {
  kind: "conversation",
  messages: [
    { role: "user", content: QUESTION },
    { role: "assistant", content: ANSWER },
  ],
};

export interface TemplateTraits {
  faults: Fault[];
  doublesBos: boolean;
  /** Whether a prompt ends in enough of the template's own text that the user's words cannot touch the answer's. */
  hasAnswerHeader: boolean;
  /** Whether even a plain exchange has other ids at inference. */
  breaksPrefix: boolean;
}

export function specialId(tokenizer: Tokenizer, name: "bos_token" | "eos_token" | "pad_token"): number | undefined {
  const token = tokenizer.config.specialTokens[name];
  return token === undefined ? undefined : tokenizer.tokenToId(token);
}

/** The first place where `whole` does not go on as `start` does, or -1. */
export function firstDifference(start: ArrayLike<number>, whole: ArrayLike<number>): number {
  for (let index = 0; index < start.length; index++) if (start[index] !== whole[index]) return index;
  return -1;
}

export function tokenizerFaults(tokenizer: Tokenizer, appendsEos: boolean): Fault[] {
  const { eos_token: eos, pad_token: pad } = tokenizer.config.specialTokens;
  if (eos !== undefined && eos === pad && !tokenizer.info.built_in)
    return [{ code: "pad-is-eos", what: `${quote(eos)} is both pad_token and eos_token.` }];
  if (eos !== undefined || !appendsEos) return [];
  return [
    {
      code: "missing-eos",
      what: "The tokenizer has no eos_token to end a row with.",
      fix: "Set eos_token in tokenizer_config.json.",
    },
  ];
}

export function probeTemplate(encoder: Encoder): TemplateTraits {
  const whole = encoder.encode(PROBE);
  const prompt = encoder.encode({ ...PROBE, messages: [PROBE.messages[0]] }, { generationPrompt: true });
  const traits: TemplateTraits = { faults: [], doublesBos: false, hasAnswerHeader: false, breaksPrefix: false };
  if ("problem" in whole) return traits;
  const bos = specialId(encoder.tokenizer, "bos_token");
  traits.doublesBos = bos !== undefined && whole.ids[0] === bos && whole.ids[1] === bos;
  if (traits.doublesBos) {
    const what = `The template writes ${quote(encoder.tokenizer.config.specialTokens.bos_token)} twice.`;
    traits.faults.push({ code: "double-bos", what, fix: "Remove one of them from the template." });
  }
  const ending = turnEndFault(whole, encoder);
  if (ending) traits.faults.push(ending);
  if ("problem" in prompt) return traits;
  traits.hasAnswerHeader = prompt.text.length - prompt.text.lastIndexOf(QUESTION) - QUESTION.length >= 6;
  traits.breaksPrefix = firstDifference(prompt.ids, whole.ids) >= 0;
  return traits;
}

function turnEndFault({ text, ids, mask }: Encoded, encoder: Encoder): Fault | undefined {
  const { tokenizer } = encoder;
  if (!text.includes(ANSWER)) return undefined;
  const { stopIds } = tokenizer.config;
  const tail = text.slice(text.lastIndexOf(ANSWER) + ANSWER.length);
  const isMarker = (id: number): boolean =>
    tokenizer.addedTokens.some((token) => token.id === id && /\S/.test(token.content));
  const end = encoder.endOfTurn()?.id ?? tokenizer.encode(tail).find((id) => stopIds.includes(id) || isMarker(id));
  if (end === undefined) {
    return {
      code: "missing-eos",
      what: /\S/.test(tail)
        ? `The template ends an answer with ${quote(tail)}, which is no special token of this tokenizer.`
        : "The template writes no end token after the last answer.",
      fix: "Write eos_token after each answer in the template, or use the tokenizer that the template was made for.",
    };
  }
  const name = quote(tokenizer.idToToken(end) ?? "");
  if (mask && !ids.some((id, index) => id === end && mask[index] === 1)) {
    return {
      code: "missing-eos",
      what: `The template ends an answer with ${name}, but outside the loss.`,
      fix: "Move it inside the template's generation block.",
    };
  }
  // Generation stops at any stop token in the answer's ending, which may have several markers.
  const ending = tokenizer.encode(tail);
  if (ending.subarray(0, ending.indexOf(end) + 1).some((id) => stopIds.includes(id))) return undefined;
  const stops = stopIds.map((id) => quote(tokenizer.idToToken(id) ?? String(id))).join(" and ");
  return {
    code: "turn-end-not-stop",
    what: `Answers end in ${name} (id ${end}), but generation stops ${stops ? `only at ${stops}` : "at no token"}.`,
  };
}
