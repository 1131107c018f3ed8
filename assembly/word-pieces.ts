// BERT's words and their pieces. The steps of src/core/tokenizer/steps and `wordPieces` are the obvious twins.
// Of the normalizer it does what concerns ASCII: it skips control characters and may fold case.
import { codePointAt, read, SPACE, SYMBOL, widthOf } from "./characters";

/** The trie of src/core/tokenizer/models/trie.ts. A node is known by its offset in words. */
const SLOT_WORDS: u32 = 3;
const ROOT: u32 = 0xffffffff;
let trie: usize = 0;
let numSlots: u32 = 0;
/** The node of the prefix that a piece inside a word has. */
let continuing: u32 = 0;
let unknownId: u32 = 0;
let mostCharacters: u32 = 0;
let caseBit: u32 = 0;

export function useWordPieces(at: usize, size: u32, node: u32, unknown: u32, limit: u32, foldsCase: bool): void {
  trie = at;
  numSlots = size / (SLOT_WORDS * 4);
  continuing = node;
  unknownId = unknown;
  mostCharacters = limit;
  caseBit = foldsCase ? 32 : 0;
}

@inline function skipSpaces(at: usize, end: usize): usize {
  while (at < end && read(at) & SPACE) at += read(at) >> 8;
  return at;
}

/** Past any white space, and then past one `SYMBOL` or a run of other characters. */
export function bertWordEnd(at: usize, end: usize): usize {
  at = skipSpaces(at, end);
  if (at < end && read(at) & SYMBOL) return at + (read(at) >> 8);
  while (at < end && !(read(at) & (SPACE | SYMBOL))) at += read(at) >> 8;
  return at;
}

/** The child, or a free slot, which has no children. */
@inline function childOf(parent: u32, unit: u32): u32 {
  let slot = ((((parent + unit * 0x85ebca6b) * 0x9e3779b1) >> 1) % numSlots) * SLOT_WORDS;
  for (let held = load<u32>(trie + slot * 4, 4); held != 0; held = load<u32>(trie + slot * 4, 4)) {
    if (held == unit + 1 && load<u32>(trie + slot * 4) == parent) break;
    slot = slot + SLOT_WORDS == numSlots * SLOT_WORDS ? 0 : slot + SLOT_WORDS;
  }
  return slot;
}

@inline function isControl(byte: u32): bool {
  return byte < 32 || byte == 127;
}

/** Writes the ids of what `bertWordEnd` found, and gives their number. */
export function writeWordPieces(start: usize, end: usize, ids: usize): u32 {
  start = skipSpaces(start, end);
  let numLeft: u32 = 0;
  for (let at = start; at < end; at += widthOf(load<u8>(at))) numLeft += <u32>!isControl(load<u8>(at));
  let count: u32 = 0;
  for (let isKnown = numLeft <= mostCharacters; isKnown; ) {
    if (numLeft == 0) return count;
    isKnown = false;
    let node = count == 0 ? ROOT : continuing;
    for (let at = start, left = numLeft; at < end; ) {
      let code = codePointAt(at);
      at += widthOf(load<u8>(at));
      if (isControl(code)) continue;
      if (code - 65 < 26) code |= caseBit;
      if (code > 0xffff) node = childOf(childOf(node, 0xd7c0 + (code >> 10)), 0xdc00 + (code & 0x3ff));
      else node = childOf(node, code);
      if (load<u32>(trie + node * 4, 4) == 0) break;
      left--;
      if (load<u32>(trie + node * 4, 8) == 0) continue;
      store<u32>(ids + count * 4, load<u32>(trie + node * 4, 8) - 1);
      isKnown = true;
      start = at;
      numLeft = left;
    }
    count++;
  }
  store<u32>(ids, unknownId);
  return 1;
}
