// A trie of pieces in one hash table. Each slot is a node: its parent's slot, the UTF-16 unit that leads to it plus one,
// and its id plus one. assembly/word-pieces.ts reads it too.
import { type Image, wordsOf } from "../image";

const slotWords = 3;
export const root = -1;

/** The child's slot, or a free one, whose second word is 0. */
export function slotOf(trie: Int32Array, parent: number, unit: number): number {
  const hash = Math.imul((parent + Math.imul(unit, 0x85ebca6b)) | 0, 0x9e3779b1) >>> 1;
  let slot = (hash % ((trie.length / slotWords) | 0)) * slotWords;
  while (trie[slot + 1] !== 0 && (trie[slot] !== parent || trie[slot + 1] !== unit + 1)) {
    slot = slot + slotWords === trie.length ? 0 : slot + slotWords;
  }
  return slot;
}

/** If no piece begins with the text, it is a free slot, which has no children. */
export function nodeOf(trie: Int32Array, text: string): number {
  return text.split("").reduce((node, unit) => slotOf(trie, node, unit.charCodeAt(0)), root);
}

/** `pieces` is indexed by id, and has none where an id never matches text. */
export function trieOf(pieces: readonly (string | undefined)[]): Int32Array {
  const sorted = pieces.filter((piece) => piece !== undefined).sort();
  const nodes = sorted.reduce((sum, piece, index) => {
    let shared = 0;
    while (shared < piece.length && piece[shared] === sorted[index - 1]?.[shared]) shared++;
    return sum + piece.length - shared;
  }, 0);
  const trie = new Int32Array((Math.ceil(nodes * 1.6) + 1) * slotWords);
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
  return trie;
}

export function trieIn(image: Image): Int32Array {
  const { buffer, byteOffset, length } = wordsOf(image, "trie");
  return new Int32Array(buffer, byteOffset, length);
}
