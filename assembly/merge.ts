// Byte-pair encoding of one piece. src/core/tokenizer/models/merge.ts is its obvious twin.
import { codePointAt, widthOf } from "./characters";
import { atLeast, reserve } from "./memory";
import { CHARACTER, findPair, mergedIn, NO_RANK, pairKey, rankIn } from "./pairs";
import { byteIds, Pattern, pattern } from "./tables";

/** Up to here, scanning all the ranks beats a heap. */
const MOST_SCANNED: u32 = 64;
const NONE: u32 = 0xffffffff;

// Offsets into `scratch` of arrays that have one word for each symbol, and room to spare on both sides.
const ORDER = 16;
const MERGED = 336;
const NEXT = 656;
const PREVIOUS = 976;

let scratch: usize = 0;
let heapScratch: usize = 0;

/** The rank of the last merge that was made, which tells the table builder what merge makes a token. */
export let lastRank: u32 = 0;

export function startMerging(): void {
  scratch = reserve(2048);
}

/** Writes the ids of the piece from `at` to `end` at `ids`, which has room for one a byte, and gives their number. */
export function mergePiece(at: usize, end: usize, ids: usize): u32 {
  let out = ids;
  if (pattern == Pattern.SentencePiece) {
    while (at < end) {
      const lead = <u32>load<u8>(at);
      const next = at + widthOf(lead);
      if (lead >= 0x80) {
        const key = pairKey(CHARACTER, codePointAt(at));
        const slot = findPair(key);
        if (rankIn(slot, key) != NO_RANK) {
          store<u32>(out, mergedIn(slot));
          out += 4;
          at = next;
        }
      }
      for (; at < next; at++, out += 4) store<u32>(out, load<u32>(byteIds + ((<usize>load<u8>(at)) << 2)));
    }
  } else {
    for (; at < end; at++) {
      const id = load<u32>(byteIds + ((<usize>load<u8>(at)) << 2));
      store<u32>(out, id);
      // Rust drops a byte that the vocabulary lacks.
      out += (<usize>(id != NONE)) << 2;
    }
  }
  const count = <u32>(out - ids) >> 2;
  if (count < 2) return count;
  return count <= MOST_SCANNED ? mergeByScanning(ids, count << 2) : mergeByHeap(ids, count);
}

/** Notes the pair whose left symbol is at byte offset `at`. Its order is its rank and then its place. */
@inline function notePair(work: usize, at: u32, left: u32, right: u32, isVoid: bool): void {
  const key = pairKey(left, right);
  const slot = findPair(key);
  store<u32>(work + at, (rankIn(slot, key) << 8) | at | -(<u32>isVoid), ORDER);
  store<u32>(work + at, mergedIn(slot), MERGED);
}

/** Symbols are known by their byte offsets in `ids`, and a merged pair lives on in its left one. */
function mergeByScanning(ids: usize, size: u32): u32 {
  const work = scratch;
  const none = i32x4.splat(-1);
  v128.store(work, none, ORDER);
  v128.store(work, none, ORDER + 16);
  v128.store(work, none, ORDER + 32);
  v128.store(work, none, ORDER + 48);
  for (let at: u32 = 0; at < size; at += 4) {
    store<u32>(work + at, at + 4, NEXT);
    store<u32>(work + at, at - 4, PREVIOUS);
    notePair(work, at, load<u32>(ids + at), load<u32>(ids + at, 4), at + 4 == size);
  }
  v128.store(work + size, none, ORDER);
  while (true) {
    let least = i32x4.min_u(
      i32x4.min_u(v128.load(work, ORDER), v128.load(work, ORDER + 16)),
      i32x4.min_u(v128.load(work, ORDER + 32), v128.load(work, ORDER + 48)),
    );
    for (let at: u32 = 64; at < size; at += 16) least = i32x4.min_u(least, v128.load(work + at, ORDER));
    least = i32x4.min_u(least, i32x4.shuffle(least, least, 2, 3, 0, 1));
    const best = <u32>i32x4.extract_lane(i32x4.min_u(least, i32x4.shuffle(least, least, 1, 0, 3, 2)), 0);
    if (best >> 8 == NO_RANK) break;
    lastRank = best >> 8;
    const at = best & 0xff;
    const merged = load<u32>(work + at, MERGED);
    const gone = load<u32>(work + at, NEXT);
    const after = load<u32>(work + gone, NEXT);
    const before = load<u32>(work + at, PREVIOUS);
    store<u32>(ids + at, merged);
    store<u32>(work + gone, NONE, ORDER);
    store<u32>(work + at, after, NEXT);
    store<u32>(work + after, at, PREVIOUS);
    // At either end these look at a word outside the piece, which costs less than a branch.
    notePair(work, at, merged, load<u32>(ids + after), after == size);
    notePair(work, before, load<u32>(ids + before), merged, at == 0);
  }
  let count: u32 = 0;
  for (let at: u32 = 0; at < size; at = load<u32>(work + at, NEXT)) store<u32>(ids + (count++ << 2), load<u32>(ids + at));
  return count;
}

let heapSize: u32 = 0;

function offer(heap: usize, at: u32, left: u32, right: u32): void {
  const key = pairKey(left, right);
  const rank = rankIn(findPair(key), key);
  if (rank == NO_RANK) return;
  const entry = ((<u64>rank) << 32) | at;
  let hole = ++heapSize;
  for (; hole > 1 && load<u64>(heap + ((hole >> 1) << 3)) > entry; hole >>= 1) {
    store<u64>(heap + (hole << 3), load<u64>(heap + ((hole >> 1) << 3)));
  }
  store<u64>(heap + (hole << 3), entry);
}

function takeLeast(heap: usize): u64 {
  const least = load<u64>(heap, 8);
  const last = load<u64>(heap + (heapSize << 3));
  const size = --heapSize;
  let hole: u32 = 1;
  for (let child: u32 = 2; child <= size; child = hole << 1) {
    child += <u32>(load<u64>(heap + (child << 3), 8) < load<u64>(heap + (child << 3)));
    if (load<u64>(heap + (child << 3)) >= last) break;
    store<u64>(heap + (hole << 3), load<u64>(heap + (child << 3)));
    hole = child;
  }
  store<u64>(heap + (hole << 3), last);
  return least;
}

function mergeByHeap(ids: usize, count: u32): u32 {
  // A merge takes one entry and offers two, so the heap never holds twice the symbols.
  heapScratch = atLeast(heapScratch, <u64>count * 24 + 32);
  const size = count << 2;
  const next = heapScratch;
  const previous = next + size;
  const heap = previous + size + 8;
  heapSize = 0;
  for (let at: u32 = 0; at < size; at += 4) {
    store<u32>(next + at, at + 4);
    store<u32>(previous + at, at - 4);
    if (at + 4 < size) offer(heap, at, load<u32>(ids + at), load<u32>(ids + at, 4));
  }
  while (heapSize > 0) {
    const entry = takeLeast(heap);
    const at = <u32>entry;
    const gone = load<u32>(next + at);
    if (gone >= size) continue;
    const key = pairKey(load<u32>(ids + at), load<u32>(ids + gone));
    const slot = findPair(key);
    if (rankIn(slot, key) != <u32>(entry >> 32)) continue;
    lastRank = <u32>(entry >> 32);
    const merged = mergedIn(slot);
    const after = load<u32>(next + gone);
    store<u32>(ids + at, merged);
    store<u32>(next + at, after);
    store<u32>(next + gone, NONE);
    store<u32>(previous + after, at);
    if (after < size) offer(heap, at, merged, load<u32>(ids + after));
    if (at > 0) offer(heap, load<u32>(previous + at), load<u32>(ids + load<u32>(previous + at)), merged);
  }
  count = 0;
  for (let at: u32 = 0; at < size; at = load<u32>(next + at)) store<u32>(ids + (count++ << 2), load<u32>(ids + at));
  return count;
}
