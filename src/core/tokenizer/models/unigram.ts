import { floatsOf, type Image, type Tables, wordsOf } from "../image";

/** Each slot of the trie is a node: its parent's slot, the UTF-16 unit that leads to it, and its id plus one. */
const slotWords = 3;
const root = 0xffffffff;
/** How far below the least likely piece an unknown character scores. */
const unknownPenalty = 10;
/** Past this, SentencePiece moves its sums back to zero, to keep their precision. */
const largestSum = 100_000;

function slotOf(trie: Uint32Array, parent: number, unit: number): number {
  const slots = trie.length / slotWords;
  let slot = (Math.imul((parent + Math.imul(unit, 0x85ebca6b)) | 0, 0x9e3779b1) >>> 1) % slots;
  while (
    trie[slot * slotWords + 1] !== 0 &&
    (trie[slot * slotWords] !== parent || trie[slot * slotWords + 1] !== unit + 1)
  ) {
    slot = slot + 1 === slots ? 0 : slot + 1;
  }
  return slot * slotWords;
}

/** `pieces` is indexed by id, and has none where an id never matches text. */
export function unigramTables(pieces: readonly (string | undefined)[], scores: number[], lowestScore: number): Tables {
  const sorted = pieces.filter((piece) => piece !== undefined).sort();
  const nodes = sorted.reduce((sum, piece, index) => {
    let shared = 0;
    while (shared < piece.length && piece[shared] === sorted[index - 1]?.[shared]) shared++;
    return sum + piece.length - shared;
  }, 0);
  const trie = new Uint32Array((Math.ceil(nodes * 1.6) + 1) * slotWords);
  pieces.forEach((piece = "", id) => {
    let node = root;
    for (let index = 0; index < piece.length; index++) {
      const slot = slotOf(trie, node, piece.charCodeAt(index));
      trie[slot] = node;
      trie[slot + 1] = piece.charCodeAt(index) + 1;
      node = slot;
    }
    if (node !== root) trie[node + 2] = id + 1;
  });
  return { trie, scores: Float64Array.from([...scores, lowestScore - unknownPenalty]) };
}

/** A piece of the best path; an id of -1 is a character that no piece covers. */
export interface Cut {
  id: number;
  end: number;
}

/** The Viterbi pass of a unigram model. SentencePiece sums in 32-bit floats and Rust in 64, which decides near ties. */
export function createViterbi(image: Image, precision: 32 | 64): (text: string) => Cut[] {
  const trie = wordsOf(image, "trie");
  const scores = floatsOf(image, "scores");
  const round = precision === 32 ? Math.fround : (score: number): number => score;
  const unknownScore = round(scores[scores.length - 1]);
  return (text) => {
    const best = new Array<number>(text.length + 1).fill(Number.NEGATIVE_INFINITY);
    const ids = new Array<number>(text.length + 1).fill(-1);
    const starts = new Array<number>(text.length + 1).fill(0);
    let reach = 0;
    const offer = (start: number, end: number, id: number, score: number): void => {
      if (score <= best[end]) return;
      best[end] = score;
      reach = Math.max(reach, end);
      ids[end] = id;
      starts[end] = start;
    };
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
