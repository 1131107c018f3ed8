// From a text in UTF-8 to its ids, their number, or their spans.
import { findAddedToken, foundEnd, foundToken, HAS_RULES } from "./added";
import { backSlot, fetch, finishFetching, front, frontSlot, makeRoom, out, resolve, setOut, startCache, writeValue } from "./cache";
import { findCuts } from "./cuts";
import { fillings, hashOf, SHORT, startKeys } from "./keys";
import { atLeast, reserve } from "./memory";
import { startMerging } from "./merge";
import { Prefix, tokenUnits } from "./tables";

export const enum Want { Count, Ids, Spans }

/** The text has an added token with rules of its own. */
export const NEEDS_RULES = -1;

/** In bytes: what is cut and looked up at once. */
const BATCH: usize = 61 * 64;
// Offsets into `lists` of arrays that have a word for each chunk of a batch.
const VALUES: usize = 0x4400;
const HASHES: usize = 0x8800;
const MISSES: usize = 0xcc00;

let lists: usize = 0;
let textPrefix: i32 = Prefix.Never;
let idsRegion: usize = 0;
let spansRegion: usize = 0;
let unit: i32 = 0;

export let idsAt: usize = 0;
/** For each id, where it starts and where it ends, in UTF-16 units. */
export let startsAt: usize = 0;
export let endsAt: usize = 0;

export function startEngine(prefix: i32, cacheBits: u32, wholeWords: usize, wholeWordsSize: u32): void {
  textPrefix = prefix;
  lists = reserve(0x12000);
  startKeys();
  startMerging();
  startCache(cacheBits, wholeWords, wholeWordsSize);
}

/** Looks up the chunks between the cuts from `cuts` to `last`, and gives the number of their ids. */
function lookUp(cuts: usize, last: usize, wantsIds: bool): u32 {
  const table = front;
  const filling = fillings;
  const misses = cuts + MISSES;
  let miss = misses;
  let count: u32 = 0;
  let at = load<usize>(cuts);
  // No branch depends on a load here, so the processor has many of them under way at once.
  for (let entry = cuts; entry < last; entry += 4) {
    const next = load<usize>(entry, 4);
    const fill = filling + (min<u32>(<u32>(next - at), SHORT + 1) << 4);
    const head = load<u64>(at) | load<u64>(fill);
    const tail = load<u32>(at, 8) | load<u32>(fill, 8);
    const hash = hashOf(head, tail);
    const slot = frontSlot(table, hash);
    const value = load<u32>(slot, 12) & -(<u32>(((load<u64>(slot) ^ head) | <u64>(load<u32>(slot, 8) ^ tail)) == 0));
    store<u32>(entry, value, VALUES);
    store<u32>(entry, hash, HASHES);
    store<usize>(miss, entry);
    miss += (<usize>(value == 0)) << 2;
    count += value >> 24;
    at = next;
  }
  // WebAssembly has no prefetch, so these loads stand in for it.
  let touched: u32 = 0;
  for (let entry = misses; entry < miss; entry += 4) touched |= load<u32>(backSlot(load<u32>(load<usize>(entry), HASHES)));
  store<u32>(miss, touched);

  for (let entry = misses; entry < miss; entry += 4) {
    const cut = load<usize>(entry);
    fetch(load<usize>(cut), <u32>(load<usize>(cut, 4) - load<usize>(cut)), load<u32>(cut, HASHES), cut + VALUES);
  }
  finishFetching();

  for (let entry = misses; entry < miss; entry += 4) {
    const value = load<u32>(load<usize>(entry), VALUES);
    count += value >> 24;
    if (value == 0 && !wantsIds) count += resolveChunk(load<usize>(entry), false);
  }
  if (!wantsIds) return count;
  let to = out;
  for (let entry = cuts; entry < last; entry += 4) {
    const value = load<u32>(entry, VALUES);
    if (value != 0) to = writeValue(to, value);
    else {
      setOut(to);
      count += resolveChunk(entry, true);
      to = out;
    }
  }
  setOut(to);
  return count;
}

@inline function resolveChunk(entry: usize, wantsIds: bool): u32 {
  return resolve(load<usize>(entry), <u32>(load<usize>(entry, 4) - load<usize>(entry)), wantsIds);
}

/** Text with no added token in it. The byte before it is lent for the space that some tokenizers put first. */
function encodeSection(start: usize, end: usize, isPrefixed: bool, want: i32): u32 {
  const lent = load<u8>(start - 1);
  if (isPrefixed) store<u8>(--start, 32);
  const ids = out;
  let count: u32 = 0;
  let chunk = start;
  for (let from = start + 2; chunk < end; from += BATCH) {
    const isLast = from + BATCH >= end - 1;
    makeRoom();
    store<usize>(lists, chunk);
    let last = findCuts(from, isLast ? end - 1 : from + BATCH, lists + 4);
    if (isLast) store<usize>(last, end);
    else last -= 4;
    chunk = load<usize>(last);
    count += lookUp(lists, last, want != Want.Count);
  }
  if (isPrefixed) store<u8>(start, lent);
  if (want == Want.Spans) writeSpans(ids, <i32>isPrefixed);
  return count;
}

/** Adds up the tokens' lengths. One that begins inside a character reaches back to that character's start. */
function writeSpans(ids: usize, prefixLength: i32): void {
  const floor = unit;
  const toStarts = startsAt - idsAt;
  const toEnds = endsAt - idsAt;
  const table = tokenUnits;
  let end = floor - prefixLength;
  let lastWidth = 0;
  for (const last = out; ids < last; ids += 4) {
    const entry = load<i32>(table + (load<u32>(ids) << 2));
    store<i32>(ids + toStarts, max(floor, end - (lastWidth & -(entry & 1))));
    end += entry >> 3;
    store<i32>(ids + toEnds, end);
    lastWidth = select<i32>((entry >> 1) & 3, lastWidth, entry > 7);
  }
  unit = max(floor, end);
}

function prepareOutput(length: usize, want: i32): void {
  // Each section may get a space, so there may be more ids than bytes.
  const size = (<u64>length + <u64>(length >> 1) + 16) * 4;
  idsRegion = atLeast(idsRegion, size);
  idsAt = idsRegion;
  setOut(idsRegion);
  unit = 0;
  if (want != Want.Spans) return;
  spansRegion = atLeast(spansRegion, size * 2);
  startsAt = spansRegion;
  endsAt = spansRegion + <usize>size;
}

/** A text in which added tokens are not looked for. */
export function encodePlain(start: usize, end: usize, isPrefixed: bool): i32 {
  prepareOutput(end - start, Want.Ids);
  return encodeSection(start, end, isPrefixed, Want.Ids);
}

/** Gives the number of ids, or `NEEDS_RULES`. It borrows the byte before the text. */
export function encodeText(start: usize, end: usize, want: i32): i32 {
  prepareOutput(end - start, want);
  let at = start;
  const isWholePrefixed = textPrefix == Prefix.WholeText && start < end;
  const lent = load<u8>(start - 1);
  if (isWholePrefixed) store<u8>(--at, 32);
  unit = -(<i32>isWholePrefixed);
  let count: u32 = 0;
  while (at < end) {
    const token = findAddedToken(at, end);
    if (token < end && foundToken & HAS_RULES) return NEEDS_RULES;
    if (at < token) count += encodeSection(at, token, isPrefixed(at, at == start), want);
    if (token == end) break;
    at = foundEnd;
    count++;
    if (want == Want.Count) continue;
    store<u32>(out, foundToken - 1);
    setOut(out + 4);
    if (want == Want.Spans) writeSpans(out - 4, 0);
  }
  store<u8>(start - 1, lent);
  if (isWholePrefixed && want == Want.Spans) store<i32>(startsAt, 0);
  return count;
}

@inline function isPrefixed(at: usize, isFirst: bool): bool {
  if (textPrefix <= Prefix.EverySection) return textPrefix == Prefix.EverySection;
  return load<u8>(at) != 32 && (isFirst || textPrefix == Prefix.UnlessSpaced);
}
