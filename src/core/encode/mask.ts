// From stretches of text to a mask over tokens.
import { numberOf } from "../../json/value";
import type { Conversation, Message } from "../records/record";
import type { Spans } from "../tokenizer/tokenizer";
import type { Answer } from "./answers";
import type { TrainOn } from "./encoder";

export function isUnweighted({ weight }: Message): boolean {
  return weight !== undefined && (weight === false || numberOf(weight) === 0);
}

/** The answers that are trained, or nothing if that depends on which message an answer is and that is not known. */
export function trainedAnswers(answers: Answer[], conversation: Conversation, trainOn: TrainOn): Answer[] | undefined {
  const { messages, numPromptMessages = 0 } = conversation;
  const last = trainOn === "last" ? messages.findLastIndex(({ role }) => role === "assistant") : 0;
  const first = Math.max(last, numPromptMessages);
  const isLeftOut = (index: number): boolean => index < first || isUnweighted(messages[index]);
  if (
    answers.some(({ message }) => message === undefined) &&
    messages.some(({ role }, index) => role === "assistant" && isLeftOut(index))
  )
    return undefined;
  return answers.filter(({ message }) => message === undefined || !isLeftOut(message));
}

function firstAbove(sorted: Uint32Array, value: number): number {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Each stretch of text as the tokens that overlap it. A token that two stretches share goes to the first. */
export function tokensOf(stretches: Answer[], { starts, ends }: Spans): Answer[] {
  const tokens: Answer[] = [];
  let reached = 0;
  for (const { message, ...stretch } of stretches) {
    const start = Math.max(firstAbove(ends, stretch.start), reached);
    reached = Math.max(firstAbove(starts, stretch.end - 1), start);
    if (start < reached) tokens.push({ message, start, end: reached });
  }
  return tokens;
}

export function maskOf(length: number, tokens: Answer[], inside: 0 | 1 = 1): Uint8Array {
  const mask = new Uint8Array(length);
  if (inside === 0) mask.fill(1);
  for (const { start, end } of tokens) mask.fill(inside, start, end);
  return mask;
}
