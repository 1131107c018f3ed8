import { floatsOf, type Image, type Tables } from "../image";
import { root, slotOf, trieIn, trieOf } from "./trie";

/** How far below the least likely piece an unknown character scores. */
const unknownPenalty = 10;
/** Past this, SentencePiece moves its sums back to zero, to keep their precision. */
const largestSum = 100_000;

/** `pieces` is indexed by id, and has none where an id never matches text. */
export function unigramTables(pieces: readonly (string | undefined)[], scores: number[], lowestScore: number): Tables {
  return { trie: trieOf(pieces), scores: Float64Array.from([...scores, lowestScore - unknownPenalty]) };
}

/** A piece of the best path; an id of -1 is a character that no piece covers. */
export interface Cut {
  id: number;
  end: number;
}

/** The Viterbi pass of a unigram model. SentencePiece sums in 32-bit floats and Rust in 64, which decides near ties. */
export function createViterbi(image: Image, precision: 32 | 64): (text: string) => Cut[] {
  const trie = trieIn(image);
  const scores = floatsOf(image, "scores");
  const round = precision === 32 ? Math.fround : (score: number): number => score;
  const unknownScore = round(scores[scores.length - 1]);
  let [best, ids, starts] = [new Float64Array(0), new Int32Array(0), new Int32Array(0)];
  let reach = 0;
  const offer = (start: number, end: number, id: number, score: number): void => {
    if (score <= best[end]) return;
    best[end] = score;
    reach = Math.max(reach, end);
    ids[end] = id;
    starts[end] = start;
  };
  return (text) => {
    const size = Math.max(text.length + 1, 4096);
    if (best.length !== size)
      [best, ids, starts] = [new Float64Array(size), new Int32Array(size), new Int32Array(size)];
    for (let at = 1; at <= text.length; at++) best[at] = Number.NEGATIVE_INFINITY;
    reach = 0;
    best[0] = 0;
    for (let start = 0; start < text.length; ) {
      const next = start + ((text.codePointAt(start) ?? 0) > 0xffff ? 2 : 1);
      const sum = best[start];
      if (precision === 32 && Math.abs(sum) > largestSum) {
        for (let at = start; at <= reach; at++) best[at] = round(best[at] - sum);
      }
      let isCovered = false;
      for (let end = start, node = root; end < text.length; ) {
        node = slotOf(trie, node, text.charCodeAt(end++));
        if (trie[node + 1] === 0) break;
        const id = trie[node + 2] - 1;
        if (id < 0) continue;
        offer(start, end, id, round(best[start] + scores[id]));
        isCovered ||= end === next;
      }
      if (!isCovered) offer(start, next, -1, round(best[start] + unknownScore));
      start = next;
    }
    const cuts: Cut[] = [];
    for (let end = text.length; end > 0; end = starts[end]) cuts.push({ id: ids[end], end });
    return cuts.reverse();
  };
}
