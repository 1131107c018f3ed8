// What a template does with a conversation of our own.
import type { Encoded, Encoder } from "../encode/encoder";
import type { Conversation } from "../records/record";
import type { Tokenizer } from "../tokenizer/tokenizer";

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
  doublesBos: boolean;
  /** Whether a prompt ends in enough of the template's own text that the user's words cannot touch the answer's. */
  hasAnswerHeader: boolean;
  /** Whether even a plain exchange has other ids at inference. */
  breaksPrefix: boolean;
  /** What follows an answer, and the token in it that ends the turn. */
  ending?: { text: string; id?: number; isTrained?: boolean; stopsGeneration?: boolean };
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

export function probeTemplate(encoder: Encoder): TemplateTraits {
  const whole = encoder.encode(PROBE);
  const prompt = encoder.encode({ ...PROBE, messages: [PROBE.messages[0]] }, { generationPrompt: true });
  if ("problem" in whole) return { doublesBos: false, hasAnswerHeader: false, breaksPrefix: false };
  const bos = specialId(encoder.tokenizer, "bos_token");
  return {
    doublesBos: bos !== undefined && whole.ids[0] === bos && whole.ids[1] === bos,
    hasAnswerHeader: "text" in prompt && prompt.text.length - prompt.text.lastIndexOf(QUESTION) - QUESTION.length >= 6,
    breaksPrefix: "ids" in prompt && firstDifference(prompt.ids, whole.ids) >= 0,
    ending: whole.text.includes(ANSWER) ? endingOf(whole, encoder) : undefined,
  };
}

function endingOf({ text: whole, ids, mask }: Encoded, encoder: Encoder): TemplateTraits["ending"] {
  const { tokenizer } = encoder;
  const { stopIds } = tokenizer.config;
  const text = whole.slice(whole.lastIndexOf(ANSWER) + ANSWER.length);
  const ending = tokenizer.encode(text);
  const isMarker = (id: number): boolean =>
    tokenizer.addedTokens.some((token) => token.id === id && /\S/.test(token.content));
  const end = encoder.endOfTurn()?.id ?? ending.find((id) => stopIds.includes(id) || isMarker(id));
  if (end === undefined) return { text };
  const isTrained = !mask || ids.some((id, index) => id === end && mask[index] === 1);
  // Generation stops at any stop token in the answer's ending, which may have several markers.
  const stopsGeneration = ending.subarray(0, ending.indexOf(end) + 1).some((id) => stopIds.includes(id));
  return { text, id: end, isTrained, stopsGeneration };
}
