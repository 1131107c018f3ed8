// What a thread remembers of the words that it has seen. A slot is a key (see keys.ts) and a value: the number of ids
// in its top byte, and below that the one id, or else where the ids are in the arena.
//
// `front` is small enough to stay in the processor's cache, and forgets on collision. `back` starts small, since
// a page costs time when it is first touched, grows once, and then forgets everything when it is full.
import { widthOf } from "./characters";
import { bytesMayJoin, wideMayJoin } from "./joins";
import { copyRoughly, hashOf, longHead, longTail, SHORT, sameBytes, shortHead, shortTail } from "./keys";
import { reserve } from "./memory";
import { mergePiece, mergeQueued, MOST_QUEUED, queue, takeIds } from "./merge";
import { pieceEnd, stretchEnd } from "./split";
import { Pattern, pattern } from "./tables";
import { writeWordPieces } from "./word-pieces";

const FRONT_BITS = 15;
const FIRST_BACK_BITS = 18;
const FRAGMENT_BITS = 16;
const MOST_FRAGMENTS: usize = 64;
/** The offset of a fragment's value from its cut. */
const FRAGMENT_VALUES: usize = 288;
/** In bytes. src/core/tokenizer/fast/tables.ts knows it too. */
const LONGEST_REMEMBERED: u32 = 127;
/** In characters of three bytes, anything longer is a clause and not a word. */
const LONGEST_WIDE: u32 = 21;

export let front: usize = 0;
let fragments: usize = 0;
let fragmentCuts: usize = 0;
let back: usize = 0;
let backBits: u32 = FIRST_BACK_BITS;
let lastBackBits: u32 = 0;
let freeSlots: i32 = 0;
let arena: usize = 0;
let arenaTop: usize = 0;
let arenaEnd: usize = 0;
let wholeWords: usize = 0;
let wholeWordsEnd: usize = 0;
let longestWideWord: u32 = LONGEST_WIDE;
/** For each piece in the queue of merge.ts: where it is, its length, and where its value is wanted. */
let waiting: usize = 0;
let numWaiting: u32 = 0;

/** Where the next id goes. */
export let out: usize = 0;

@inline export function setOut(at: usize): void {
  out = at;
}

/** `words` holds the tokens that only `ignore_merges` reaches: each an id, a length in one byte, and the bytes. */
export function startCache(bits: u32, words: usize, wordsSize: u32): void {
  lastBackBits = bits;
  front = reserve((16 << FRONT_BITS) + (16 << FRAGMENT_BITS));
  fragments = front + (16 << FRONT_BITS);
  back = reserve(16 << backBits);
  arena = reserve(8 << bits);
  arenaEnd = arena + (8 << bits) - 1024;
  waiting = reserve(MOST_QUEUED * 12);
  fragmentCuts = reserve(FRAGMENT_VALUES * 2);
  wholeWords = words;
  wholeWordsEnd = words + wordsSize;
  seed();
}

@inline function usableSlots(): i32 {
  return 11 << (backBits - 4);
}

function seed(): void {
  freeSlots = usableSlots();
  arenaTop = arena + 16;
  for (let word = wholeWords; word < wholeWordsEnd; word += 5 + <usize>load<u8>(word, 4)) {
    const length = <u32>load<u8>(word, 4);
    const at = word + 5;
    if (!isOnePiece(at, at + length)) continue;
    if (endsWide(at + length)) longestWideWord = max(longestWideWord, length);
    const head = length <= SHORT ? shortHead(at, length) : longHead(at, length);
    const tail = length <= SHORT ? shortTail(at, length) : longTail(length);
    const value = length <= SHORT ? valueOf(word, 1) : longValueOf(word, 1, at, length);
    fill(findInBack(head, tail, at, length), head, tail, value);
    freeSlots--;
  }
}

/** Call it only while no value is held. */
@inline export function makeRoom(): void {
  if (!isFull()) return;
  if (backBits < lastBackBits) grow();
  else forget();
}

@inline function isFull(): bool {
  return freeSlots <= 0 || arenaTop > arenaEnd;
}

function grow(): void {
  const end = back + (16 << backBits);
  let old = back;
  freeSlots -= usableSlots();
  backBits = lastBackBits;
  freeSlots += usableSlots();
  back = reserve(16 << backBits);
  // A page that is read first and written later faults twice.
  memory.fill(back, 0, 16 << backBits);
  for (; old < end; old += 16) {
    if (load<u32>(old, 12) == 0) continue;
    let slot = backSlot(hashOf(load<u64>(old), load<u32>(old, 8)));
    while (load<u32>(slot, 12) != 0) slot = nextInBack(slot);
    v128.store(slot, v128.load(old));
  }
}

function forget(): void {
  memory.fill(front, 0, (16 << FRONT_BITS) + (16 << FRAGMENT_BITS));
  memory.fill(back, 0, 16 << backBits);
  seed();
}

@inline function nextInBack(slot: usize): usize {
  return back + ((slot - back + 16) & ((16 << backBits) - 1));
}

@inline export function frontSlot(table: usize, hash: u32): usize {
  return table + ((hash >> (32 - FRONT_BITS)) << 4);
}

@inline export function backSlot(hash: u32): usize {
  return back + ((hash >> (32 - backBits)) << 4);
}

@inline function holds(slot: usize, head: u64, tail: u32): bool {
  return ((load<u64>(slot) ^ head) | <u64>(load<u32>(slot, 8) ^ tail)) == 0;
}

@inline function fill(slot: usize, head: u64, tail: u32, value: u32): void {
  store<u64>(slot, head);
  store<u32>(slot, tail, 8);
  store<u32>(slot, value, 12);
}

@inline function idsOf(value: u32): usize {
  return arena + ((value & 0xffffff) << 2);
}

@inline function isLongPiece(value: u32, at: usize, length: u32): bool {
  return <u32>load<u8>(idsOf(value) - 1) == length && sameBytes(idsOf(value) + ((value >> 24) << 2), at, length);
}

/** The slot that holds the piece, or the free one where it belongs. */
@inline function findInBack(head: u64, tail: u32, at: usize, length: u32): usize {
  let slot = backSlot(hashOf(head, tail));
  for (let value = load<u32>(slot, 12); value != 0; value = load<u32>(slot, 12)) {
    if (holds(slot, head, tail) && (length <= SHORT || isLongPiece(value, at, length))) break;
    slot = nextInBack(slot);
  }
  return slot;
}

@inline function keep(ids: usize, count: u32): u32 {
  const value = (count << 24) | (<u32>(arenaTop - arena) >> 2);
  copyRoughly(arenaTop, ids, count << 2);
  arenaTop += count << 2;
  return value;
}

function valueOf(ids: usize, count: u32): u32 {
  return count == 1 ? 0x1000000 | load<u32>(ids) : keep(ids, count);
}

/** A long piece's ids are always in the arena, with its length before them and its bytes after. */
function longValueOf(ids: usize, count: u32, at: usize, length: u32): u32 {
  store<u32>(arenaTop, length << 24);
  arenaTop += 4;
  const value = keep(ids, count);
  copyRoughly(arenaTop, at, length);
  arenaTop += (length + 3) & ~3;
  return value;
}

/** Writes a short piece's ids at `to`, and gives the place after them. */
@inline export function writeValue(to: usize, value: u32): usize {
  const size = (value >> 24) << 2;
  if (size == 4) store<u32>(to, value & 0xffffff);
  else copyRoughly(to, idsOf(value), size);
  return to + size;
}

@inline function endsWide(end: usize): bool {
  return load<u8>(end - 3) >> 4 == 14;
}

@inline function isOnePiece(at: usize, end: usize): bool {
  return pieceEnd(at, stretchEnd(at, end)) == end;
}

/**
 * Puts the value of a text that `front` does not hold at `valueAt`, now or by the end of `finishFetching`. It leaves
 * alone the texts that are long or of several pieces: those need `resolve`.
 */
@inline export function fetch(at: usize, length: u32, hash: u32, valueAt: usize): void {
  if (length > SHORT) return;
  const head = shortHead(at, length);
  const tail = shortTail(at, length);
  const value = load<u32>(findInBack(head, tail, at, 0), 12);
  store<u32>(valueAt, value);
  if (value != 0) fill(frontSlot(front, hash), head, tail, value);
  else if (pattern != Pattern.Bert) enqueue(at, length, valueAt);
}

function enqueue(at: usize, length: u32, valueAt: usize): void {
  if (numWaiting == MOST_QUEUED) finishFetching();
  if (!isOnePiece(at, at + length)) return;
  const entry = waiting + numWaiting * 12;
  store<usize>(entry, at);
  store<u32>(entry, length, 4);
  store<usize>(entry, valueAt, 8);
  queue(numWaiting++, at, at + length);
}

export function finishFetching(): void {
  mergeQueued(numWaiting);
  for (let index: u32 = 0; index < numWaiting && !isFull(); index++) {
    const entry = waiting + index * 12;
    const head = shortHead(load<usize>(entry), load<u32>(entry, 4));
    const tail = shortTail(load<usize>(entry), load<u32>(entry, 4));
    const slot = findInBack(head, tail, 0, 0);
    // A word may wait twice.
    if (load<u32>(slot, 12) == 0) {
      fill(slot, head, tail, valueOf(out, takeIds(index, out)));
      freeSlots--;
    }
    store<u32>(load<usize>(entry, 8), load<u32>(slot, 12));
  }
  numWaiting = 0;
}

/**
 * Gives the number of ids of a text that `front` does not hold, and if `wantsIds` writes them. The text must split
 * and merge alone as it does in its place.
 */
export function resolve(at: usize, length: u32, wantsIds: bool): u32 {
  return length <= SHORT ? resolveShort(at, length, wantsIds, false) : resolveParts(at, at + length, wantsIds);
}

function resolveShort(at: usize, length: u32, wantsIds: bool, isPiece: bool): u32 {
  const head = shortHead(at, length);
  const tail = shortTail(at, length);
  let value = load<u32>(findInBack(head, tail, at, 0), 12);
  if (value == 0) {
    const ids = out;
    const isWhole = isPiece || isOnePiece(at, at + length);
    const count = isWhole ? mergeInFragments(at, at + length) : resolveParts(at, at + length, true);
    if (!wantsIds) out = ids;
    if (isFull()) return count;
    value = valueOf(ids, count);
    // Its parts may have taken the slot that was free.
    fill(findInBack(head, tail, at, 0), head, tail, value);
    freeSlots--;
  } else if (wantsIds) out = writeValue(out, value);
  fill(frontSlot(front, hashOf(head, tail)), head, tail, value);
  return value >> 24;
}

function resolveParts(at: usize, end: usize, wantsIds: bool): u32 {
  let count: u32 = 0;
  while (at < end) {
    const stretch = stretchEnd(at, end);
    while (at < stretch) {
      const length = <u32>(pieceEnd(at, stretch) - at);
      if (length > SHORT) count += resolveLong(at, length, wantsIds);
      else {
        const head = shortHead(at, length);
        const tail = shortTail(at, length);
        const slot = frontSlot(front, hashOf(head, tail));
        const value = load<u32>(slot, 12);
        if (value != 0 && holds(slot, head, tail)) {
          if (wantsIds) out = writeValue(out, value);
          count += value >> 24;
        } else count += resolveShort(at, length, wantsIds, true);
      }
      at += length;
    }
  }
  return count;
}

function resolveLong(at: usize, length: u32, wantsIds: bool): u32 {
  const isRemembered = length <= (endsWide(at + length) ? longestWideWord : LONGEST_REMEMBERED);
  const head = isRemembered ? longHead(at, length) : 0;
  const slot = isRemembered ? findInBack(head, longTail(length), at, length) : 0;
  const ids = out;
  if (isRemembered && load<u32>(slot, 12) != 0) {
    const value = load<u32>(slot, 12);
    if (wantsIds) {
      copyRoughly(ids, idsOf(value), (value >> 24) << 2);
      out += (value >> 24) << 2;
    }
    return value >> 24;
  }
  const count = mergeInFragments(at, at + length);
  if (!wantsIds) out = ids;
  if (isRemembered && !isFull()) {
    fill(slot, head, longTail(length), longValueOf(ids, count, at, length));
    freeSlots--;
  }
  return count;
}

/** Merges a piece. A clause of Chinese seldom comes twice, but it falls into fragments that do. */
function mergeInFragments(start: usize, end: usize): u32 {
  const ids = out;
  if (pattern == Pattern.Bert) {
    out += writeWordPieces(start, end, ids) << 2;
    return <u32>(out - ids) >> 2;
  }
  // A word in Latin letters has no safe cut worth looking for.
  if (end - start <= 32 && (load<i8>(end - 1) | load<i8>(start + ((end - start) >> 1))) >= 0) {
    out += mergePiece(start, end, ids) << 2;
    return <u32>(out - ids) >> 2;
  }
  const cuts = fragmentCuts;
  store<usize>(cuts, start);
  for (let at = start + widthOf(load<u8>(start)); load<usize>(cuts) < end; ) {
    let last = cuts;
    while (at < end && last < cuts + MOST_FRAGMENTS * 4) {
      const lead = <u32>load<u8>(at);
      store<usize>(last, at, 4);
      if (lead >> 4 == 14) {
        last += (<usize>!wideMayJoin(at)) << 2;
        at += 3;
      } else {
        last += (<usize>!bytesMayJoin(at)) << 2;
        at += widthOf(lead);
      }
    }
    if (at >= end) store<usize>((last += 4), end);
    mergeFragments(cuts, last);
    store<usize>(cuts, load<usize>(last));
  }
  return <u32>(out - ids) >> 2;
}

@inline function fragmentSlot(at: usize, length: u32): usize {
  return fragments + ((hashOf(shortHead(at, length), shortTail(at, length)) >> (32 - FRAGMENT_BITS)) << 4);
}

/** Fragments have a table of their own: `ignore_merges` and the split pattern do not apply to them. */
@inline function mergeFragments(cuts: usize, last: usize): void {
  // First all the look-ups, with no branch between them, so that they wait together.
  for (let cut = cuts; cut < last; cut += 4) {
    const at = load<usize>(cut);
    const length = min<u32>(<u32>(load<usize>(cut, 4) - at), SHORT + 1);
    const slot = fragmentSlot(at, length);
    store<u32>(cut, load<u32>(slot, 12) & -(<u32>holds(slot, shortHead(at, length), shortTail(at, length))), FRAGMENT_VALUES);
  }
  for (let cut = cuts; cut < last; cut += 4) {
    const value = load<u32>(cut, FRAGMENT_VALUES);
    if (value != 0) out = writeValue(out, value);
    else learnFragment(load<usize>(cut), <u32>(load<usize>(cut, 4) - load<usize>(cut)));
  }
}

function learnFragment(at: usize, length: u32): void {
  const count = mergePiece(at, at + length, out);
  if (length <= SHORT && !isFull()) {
    fill(fragmentSlot(at, length), shortHead(at, length), shortTail(at, length), valueOf(out, count));
  }
  out += count << 2;
}
