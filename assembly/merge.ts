// Byte-pair encoding of one piece. src/core/tokenizer/models/merge.ts is its obvious twin.
import { codePointAt, widthOf } from "./characters";
import { atLeast, reserve } from "./memory";
import { CHARACTER, findPair, mergedIn, NO_RANK, pairKey, rankIn } from "./pairs";
import { byteIds, Pattern, pattern } from "./tables";

/** Up to here, scanning all the ranks beats a heap. */
const MOST_SCANNED: u32 = 64;
const NONE: u32 = 0xffffffff;

// A job is a piece that is being merged. These are offsets into it: of the size of its ids, and of arrays that have
// one word for each symbol and room to spare on both sides. A symbol is known by its offset in those, and a merged
// pair lives on in its left one.
const SIZE = 0;
const BEST = 4;
const IDS = 16;
const ORDER = 288;
const MERGED = 576;
const NEXT = 848;
const PREVIOUS = 1120;
const JOB_SIZE: u32 = 1408;

export const MOST_QUEUED: u32 = 24;

/** The queued jobs, and after them one for a piece that cannot wait. */
let jobs: usize = 0;
let unfinished: usize = 0;
let heapScratch: usize = 0;

export function startMerging(): void {
  jobs = reserve((MOST_QUEUED + 1) * JOB_SIZE);
  unfinished = reserve(MOST_QUEUED * 4);
}

/** Writes the ids of the piece from `at` to `end` at `ids`, which has room for one a byte, and gives their number. */
export function mergePiece(at: usize, end: usize, ids: usize): u32 {
  if (end - at > MOST_SCANNED) return mergeByHeap(ids, writeSymbols(at, end, ids) >> 2);
  const job = jobs + MOST_QUEUED * JOB_SIZE;
  queue(MOST_QUEUED, at, end);
  for (let best = bestOf(job); best >> 8 != NO_RANK; best = bestOf(job)) mergeAt(job, best & 0xff);
  return takeIds(MOST_QUEUED, ids);
}

/** Makes job `index` of a piece of up to 64 bytes. */
export function queue(index: u32, start: usize, end: usize): void {
  const job = jobs + index * JOB_SIZE;
  const size = writeSymbols(start, end, job + IDS);
  const none = i32x4.splat(-1);
  store<u32>(job, size, SIZE);
  v128.store(job, none, ORDER);
  v128.store(job, none, ORDER + 16);
  v128.store(job, none, ORDER + 32);
  for (let at: u32 = 0; at < size; at += 4) {
    store<u32>(job + at, at + 4, NEXT);
    store<u32>(job + at, at - 4, PREVIOUS);
    notePair(job, at, load<u32>(job + at, IDS), load<u32>(job + at, IDS + 4), at + 4 == size);
  }
  v128.store(job + size, none, ORDER);
}

/**
 * Merges the first `count` jobs. Each merge waits for look-ups that the one before it asked for, so one piece alone
 * leaves the processor idle. Here the pieces take turns, with no branch on what they hold, and their waits overlap.
 */
export function mergeQueued(count: u32): void {
  const list = unfinished;
  for (let index: u32 = 0; index < count; index++) store<usize>(list + index * 4, jobs + index * JOB_SIZE);
  for (let end = list + count * 4; end > list; ) {
    let kept = list;
    for (let entry = list; entry < end; entry += 4) {
      const job = load<usize>(entry);
      const best = bestOf(job);
      store<u32>(job, best & 0xff, BEST);
      store<usize>(kept, job);
      kept += (<usize>(best >> 8 != NO_RANK)) << 2;
    }
    end = kept;
    for (let entry = list; entry < end; entry += 4) mergeAt(load<usize>(entry), load<u32>(load<usize>(entry), BEST));
  }
}

/** Writes a finished job's ids, and gives their number. */
export function takeIds(index: u32, ids: usize): u32 {
  const job = jobs + index * JOB_SIZE;
  let count: u32 = 0;
  for (let at: u32 = 0; at < load<u32>(job, SIZE); at = load<u32>(job + at, NEXT)) {
    store<u32>(ids + (count++ << 2), load<u32>(job + at, IDS));
  }
  return count;
}

/** Writes the tokens of a piece before any merge, and gives their size in bytes. */
@inline function writeSymbols(at: usize, end: usize, ids: usize): u32 {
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
  return <u32>(out - ids);
}

/** Notes the pair whose left symbol is `at`. Its order is its rank and then its place. */
@inline function notePair(job: usize, at: u32, left: u32, right: u32, isVoid: bool): void {
  const key = pairKey(left, right);
  const slot = findPair(key);
  store<u32>(job + at, (rankIn(slot, key) << 8) | at | -(<u32>isVoid), ORDER);
  store<u32>(job + at, mergedIn(slot), MERGED);
}

/** The least order of a job's pairs. */
@inline function bestOf(job: usize): u32 {
  let least = i32x4.min_u(i32x4.min_u(v128.load(job, ORDER), v128.load(job, ORDER + 16)), v128.load(job, ORDER + 32));
  for (let at: u32 = 48; at < load<u32>(job, SIZE); at += 16) least = i32x4.min_u(least, v128.load(job + at, ORDER));
  least = i32x4.min_u(least, i32x4.shuffle(least, least, 2, 3, 0, 1));
  return i32x4.extract_lane(i32x4.min_u(least, i32x4.shuffle(least, least, 1, 0, 3, 2)), 0);
}

@inline function mergeAt(job: usize, at: u32): void {
  const merged = load<u32>(job + at, MERGED);
  const gone = load<u32>(job + at, NEXT);
  const after = load<u32>(job + gone, NEXT);
  const before = load<u32>(job + at, PREVIOUS);
  store<u32>(job + at, merged, IDS);
  store<u32>(job + gone, NONE, ORDER);
  store<u32>(job + at, after, NEXT);
  store<u32>(job + after, at, PREVIOUS);
  // At either end these look at a word outside the piece, which costs less than a branch.
  notePair(job, at, merged, load<u32>(job + after, IDS), after == load<u32>(job, SIZE));
  notePair(job, before, load<u32>(job + before, IDS), merged, at == 0);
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
