// A row's distinct n-grams of words, and their MinHash bands. src/core/checks/repeats/sketcher.ts drives it.
// The hashes of words and n-grams are those of src/core/checks/words.ts, its plain twin.
import { atLeast } from "./memory";

const GAP: u32 = 1;
const WORD: u32 = 3;
const SEED: u32 = 0x2545f491;

let units: usize = 0;
let words: usize = 0;
let scratch: usize = 0;
let numWords: usize = 0;
/** Where `readWords` stopped, and the hash of the word so far. */
let cursor: usize = 0;
let hashSoFar: u32 = 0;
let gramsAt: usize = 0;

@inline function mix(value: u32): u32 {
  let hash = (value ^ (value >> 16)) * 0x7feb352d;
  hash = (hash ^ (hash >> 15)) * 0x846ca68b;
  return hash ^ (hash >> 16);
}

@inline function mixFour(values: v128): v128 {
  let hash = i32x4.mul(v128.xor(values, i32x4.shr_u(values, 16)), i32x4.splat(0x7feb352d));
  hash = i32x4.mul(v128.xor(hash, i32x4.shr_u(hash, 15)), i32x4.splat(0x846ca68b));
  return v128.xor(hash, i32x4.shr_u(hash, 16));
}

/** `table` has a word for each UTF-16 unit: 0, or its lower case and class. Gives where the words' hashes go. */
export function startWords(table: usize, text: usize, mostWords: usize): usize {
  units = table;
  words = atLeast(words, <u64>mostWords * 4 + 4);
  numWords = 0;
  cursor = text;
  hashSoFar = SEED;
  return words;
}

/** Reads UTF-16 that ends in a gap. Gives the number of words, or `~unit` to be called again once the table has that. */
export function readWords(end: usize): i32 {
  const table = units;
  let to = words + numWords * 4;
  let hash = hashSoFar;
  let at = cursor;
  for (; at < end; at += 2) {
    const unit = <u32>load<u16>(at);
    const entry = load<u32>(table + unit * 4);
    if ((entry + 1) & 2) {
      // A letter or a gap. A branch at a word's end could not be predicted.
      const stepped = (hash ^ entry) * 0x9e3779b1;
      store<u32>(to, hash);
      to += (<u32>(hash != SEED) & entry & GAP) << 2;
      hash = select<u32>(SEED, stepped ^ (stepped >> 15), entry & GAP);
      continue;
    }
    if ((entry & 3) != WORD) break;
    const endsPair = (unit & 0xfc00) == 0xdc00;
    if (endsPair) hash = mix(hash ^ entry);
    store<u32>(to, hash);
    if (hash != SEED) to += 4;
    store<u32>(to, mix(entry));
    if (!endsPair) to += 4;
    hash = SEED;
  }
  cursor = at;
  hashSoFar = hash;
  numWords = (to - words) >> 2;
  return at < end ? ~<i32>load<u16>(at) : <i32>numWords;
}

/** Finds the distinct n-grams of the first `count` words, and gives their number. None is 0. */
export function findGrams(count: usize, gramLength: usize, seed: u32): usize {
  const size = (count - gramLength + 1) * 4;
  const grams = (gramsAt = atLeast(gramsAt, size));
  for (let start: usize = 0; start < size; start += 16) {
    let hash = i32x4.splat(seed);
    for (let word = words + start, last = word + gramLength * 4; word < last; word += 4) {
      hash = i32x4.mul(v128.xor(hash, v128.load(word)), i32x4.splat(0x85ebca6b));
      hash = v128.xor(hash, i32x4.shr_u(hash, 13));
    }
    v128.store(grams + start, i32x4.max_u(hash, i32x4.splat(1)));
  }
  const setSize: usize = 1 << (33 - clz(size | 31));
  const set = (scratch = atLeast(scratch, setSize));
  for (let at = set; at < set + setSize; at += 16) v128.store(at, i32x4.splat(0));
  let to = grams;
  for (let at = grams; at < grams + size; at += 4) {
    const gram = load<u32>(at);
    let place = (gram << 2) & (setSize - 1);
    while (load<u32>(set + place) != 0 && load<u32>(set + place) != gram) place = (place + 4) & (setSize - 1);
    store<u32>(to, gram);
    if (load<u32>(set + place) == 0) to += 4;
    store<u32>(set + place, gram);
  }
  return (to - grams) >> 2;
}

/** A bin holds a round above a hash, whose sign is turned so that the least as a signed number wins. */
@inline function offer(bins: usize, hash: u32, bin: u32, round: u64): void {
  const key = round | (hash ^ 0x80000000);
  const least = load<u64>(bins + bin * 8);
  store<u64>(bins + bin * 8, select<u64>(key, least, key < least));
}

/**
 * MinHash at one hash a gram, after Dahlgaard, Knudsen and Thorup's fast similarity sketching: each round throws the
 * grams into bins, and a bin keeps the least hash of the first round that reaches it.
 * Writes a key for each band, and gives where the grams are.
 */
export function sketch(numGrams: usize, numBands: usize, bandSize: usize, keys: usize): usize {
  const numBins = numBands * bandSize;
  const bins = (scratch = atLeast(scratch, numBins * 8));
  const end = gramsAt + numGrams * 4;
  for (let bin: usize = 0; bin < numBins; bin++) store<i64>(bins + bin * 8, -1);
  // A gram that is thrown twice changes nothing.
  v128.store(end, v128.load32_splat(gramsAt));
  for (let round: u32 = 1, firstEmpty: usize = 0; firstEmpty < numBins; round++) {
    const seed = i32x4.splat(round * 0x9e3779b1);
    const above = (<u64>round) << 32;
    for (let at = gramsAt; at < end; at += 16) {
      const hashes = mixFour(v128.xor(v128.load(at), seed));
      const places = i32x4.shr_u(i32x4.mul(v128.and(hashes, i32x4.splat(0xffff)), i32x4.splat(numBins)), 16);
      offer(bins, i32x4.extract_lane(hashes, 0), i32x4.extract_lane(places, 0), above);
      offer(bins, i32x4.extract_lane(hashes, 1), i32x4.extract_lane(places, 1), above);
      offer(bins, i32x4.extract_lane(hashes, 2), i32x4.extract_lane(places, 2), above);
      offer(bins, i32x4.extract_lane(hashes, 3), i32x4.extract_lane(places, 3), above);
    }
    while (firstEmpty < numBins && load<i64>(bins + firstEmpty * 8) != -1) firstEmpty++;
  }
  for (let band: usize = 0, bin = bins; band < numBands; band++) {
    let key: u32 = 0;
    for (const last = bin + bandSize * 8; bin < last; bin += 8) key = mix(key ^ load<u32>(bin) ^ 0x80000000);
    store<u32>(keys + band * 4, max<u32>(key, 1));
  }
  return gramsAt;
}
