// From stretches of text to a mask over tokens.
import type { Spans } from "../tokenizer/tokenizer";
import type { Answer } from "./answers";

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
  for (const stretch of stretches) {
    const start = Math.max(firstAbove(ends, stretch.start), reached);
    reached = Math.max(firstAbove(starts, stretch.end - 1), start);
    if (start < reached) tokens.push({ message: stretch.message, start, end: reached });
  }
  return tokens;
}

export function maskOf(length: number, tokens: Answer[], inside: 0 | 1 = 1): Uint8Array {
  const mask = new Uint8Array(length);
  if (inside === 0) mask.fill(1);
  for (const { start, end } of tokens) mask.fill(inside, start, end);
  return mask;
}
