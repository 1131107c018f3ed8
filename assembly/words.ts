// Counts the distinct pieces of texts, for training. A slot is a key (see keys.ts), the word's number plus one, and
// its count in 8 bytes. The words' bytes lie end to end in the order in which they were first seen.
import { copyRoughly, hashOf, longHead, longTail, SHORT, sameBytes, shortHead, shortTail, startKeys } from "./keys";
import { atLeast, reserve } from "./memory";
import { pieceEnd } from "./split";

const SLOT_SIZE: u32 = 24;

let slots: usize = 0;
let slotBits: u32 = 14;

export let numWords: u32 = 0;
export let wordBytesAt: usize = 0;
/** A zero, and then where each word ends. */
export let wordEndsAt: usize = 0;

export function startCounting(): void {
  startKeys();
  slots = reserve(SLOT_SIZE << slotBits);
  wordBytesAt = atLeast(0, 1);
  wordEndsAt = atLeast(0, 1);
}

@inline function homeOf(head: u64, tail: u32): u32 {
  return hashOf(head, tail) >> (32 - slotBits);
}

@inline function slotAt(index: u32): usize {
  return slots + (index & ((1 << slotBits) - 1)) * SLOT_SIZE;
}

export function countWords(at: usize, end: usize): void {
  while (at < end) {
    const length = <u32>(pieceEnd(at, end) - at);
    const head = length <= SHORT ? shortHead(at, length) : longHead(at, length);
    const tail = length <= SHORT ? shortTail(at, length) : longTail(length);
    for (let index = homeOf(head, tail); ; index++) {
      const slot = slotAt(index);
      const word = load<u32>(slot, 12);
      if (word == 0) addWord(slot, head, tail, at, length);
      else if (load<u64>(slot) != head || load<u32>(slot, 8) != tail) continue;
      else if (length > SHORT && !isWord(word, at, length)) continue;
      else store<u64>(slot, load<u64>(slot, 16) + 1, 16);
      break;
    }
    at += length;
  }
}

function isWord(word: u32, at: usize, length: u32): bool {
  const start = load<u32>(wordEndsAt + (word - 1) * 4);
  return load<u32>(wordEndsAt + word * 4) - start == length && sameBytes(wordBytesAt + start, at, length);
}

function extended(region: usize, used: u32, more: u32): usize {
  const larger = atLeast(region, <u64>used + more);
  if (larger != region) memory.copy(larger, region, used);
  return larger;
}

function addWord(slot: usize, head: u64, tail: u32, at: usize, length: u32): void {
  const used = load<u32>(wordEndsAt + numWords * 4);
  wordBytesAt = extended(wordBytesAt, used, length);
  wordEndsAt = extended(wordEndsAt, ++numWords * 4, 4);
  copyRoughly(wordBytesAt + used, at, length);
  store<u32>(wordEndsAt + numWords * 4, used + length);
  store<u64>(slot, head);
  store<u32>(slot, tail, 8);
  store<u32>(slot, numWords, 12);
  store<u64>(slot, 1, 16);
  if (numWords > <u32>3 << (slotBits - 2)) growSlots();
}

function growSlots(): void {
  const end = slots + (SLOT_SIZE << slotBits);
  let old = slots;
  slots = reserve(SLOT_SIZE << ++slotBits);
  for (; old < end; old += SLOT_SIZE) {
    if (load<u32>(old, 12) == 0) continue;
    let index = homeOf(load<u64>(old), load<u32>(old, 8));
    while (load<u32>(slotAt(index), 12) != 0) index++;
    v128.store(slotAt(index), v128.load(old));
    store<u64>(slotAt(index), load<u64>(old, 16), 16);
  }
}

/** Writes each word's count at `counts`, as a float. */
export function readCounts(counts: usize): void {
  for (let slot = slots, end = slots + (SLOT_SIZE << slotBits); slot < end; slot += SLOT_SIZE) {
    if (load<u32>(slot, 12) != 0) store<f64>(counts + (load<u32>(slot, 12) - 1) * 8, <f64>load<u64>(slot, 16));
  }
}
