import { diffArrays } from "diff";
import type { TokenSequence } from "../../src/contracts/preview";
import { TokenList } from "./token-list";

const TIME_LIMIT_IN_MS = 250;

function keysOf(sequence: TokenSequence): string[] {
  const tokens = new TokenList(sequence);
  return Array.from(sequence.ids, (_, index) => tokens.mask[index] + tokens.piece(index));
}

/** For each side, 1 for the tokens whose text or mask the other lacks. Nothing when there are too many to find. */
export function differences(a: TokenSequence, b: TokenSequence): [Uint8Array, Uint8Array] | undefined {
  const changes = diffArrays(keysOf(a), keysOf(b), { timeout: TIME_LIMIT_IN_MS });
  if (!changes) return undefined;
  const marks: [Uint8Array, Uint8Array] = [new Uint8Array(a.ids.length), new Uint8Array(b.ids.length)];
  let [inA, inB] = [0, 0];
  for (const { added, removed, count } of changes) {
    if (removed) marks[0].fill(1, inA, inA + count);
    if (added) marks[1].fill(1, inB, inB + count);
    if (!added) inA += count;
    if (!removed) inB += count;
  }
  return marks;
}
