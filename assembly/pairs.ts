// The merges, in a perfect hash table: a look-up is two loads and no branch, since about half of all look-ups fail
// and no predictor can tell which. A slot is `left | right << 21 | merged << 42` in 8 bytes, then the rank in 4.
import { reserve } from "./memory";

export const NO_RANK: u32 = 0xffffff;
/** As the left half of a pair, it makes the right half a code point and the merged token that character's. */
export const CHARACTER: u32 = 0x1fffff;
const SLOT_SIZE: u32 = 12;
const KEY_MASK: u64 = ((<u64>1) << 42) - 1;

export let pairSeeds: usize = 0;
export let pairSlots: usize = 0;
export let numBuckets: u32 = 0;
export let numSlots: u32 = 0;

export function usePairs(seedsAt: usize, seedsSize: u32, slotsAt: usize, slotsSize: u32): void {
  pairSeeds = seedsAt;
  numBuckets = seedsSize >> 2;
  pairSlots = slotsAt;
  numSlots = slotsSize / SLOT_SIZE;
}

@inline export function pairKey(left: u32, right: u32): u64 {
  return <u64>left | ((<u64>right) << 21);
}

@inline function bucketOf(key: u64): usize {
  return <usize>((((key * 0x9e3779b97f4a7c15) >> 32) * numBuckets) >> 32);
}

@inline function slotOf(key: u64, seed: u64): u32 {
  // Without the shift, two keys that are close in one product are close in all, and no seed parts them.
  const mixed = key * 0x9e3779b97f4a7c15;
  const hash = ((mixed ^ (mixed >> 32)) * (0xd6e8feb86659fd93 + seed * 0x94d049bb133111ea)) >> 32;
  return <u32>((hash * numSlots) >> 32) * SLOT_SIZE;
}

/** One of the 16 bits above a bucket's seed, by which the bucket turns away most keys that it lacks. */
@inline function markOf(key: u64): u32 {
  return 16 + (<u32>((key * 0x9e3779b97f4a7c15) >> 32) & 15);
}

/** A key that is turned away gets the first slot, which stays in the processor's cache. */
@inline export function findPair(key: u64): usize {
  const bucket = load<u32>(pairSeeds + (bucketOf(key) << 2));
  return pairSlots + (slotOf(key, bucket & 0xffff) & -((bucket >> markOf(key)) & 1));
}

/** `NO_RANK` if the slot holds another pair. */
@inline export function rankIn(slot: usize, key: u64): u32 {
  return load<u32>(slot, 8) | (-(<u32>((load<u64>(slot) & KEY_MASK) != key)) & NO_RANK);
}

@inline export function mergedIn(slot: usize): u32 {
  return <u32>(load<u64>(slot) >> 42);
}

/**
 * Fills the zeroed table from `count` records of left, right, merged and rank. Of two records for one pair the later
 * counts, as in Rust. Each bucket of keys gets the first seed that puts them all in free slots, large buckets first.
 */
export function buildPairs(records: usize, count: u32): void {
  const heads = reserve(numBuckets * 8 + count * 4);
  const sizes = heads + numBuckets * 4;
  const links = sizes + numBuckets * 4;
  let largest: u32 = 0;
  for (let index = count; index > 0; index--) {
    const key = keyOfRecord(records, index);
    const bucket = bucketOf(key) << 2;
    let same = load<u32>(heads + bucket);
    while (same != 0 && keyOfRecord(records, same) != key) same = load<u32>(links + (same - 1) * 4);
    if (same != 0) continue;
    store<u32>(links + (index - 1) * 4, load<u32>(heads + bucket));
    store<u32>(heads + bucket, index);
    store<u32>(pairSeeds + bucket, load<u32>(pairSeeds + bucket) | (1 << markOf(key)));
    store<u32>(sizes + bucket, load<u32>(sizes + bucket) + 1);
    largest = max(largest, load<u32>(sizes + bucket));
  }
  for (let slot: u32 = 0; slot < numSlots; slot++) freeSlot(pairSlots + slot * SLOT_SIZE);
  for (let size = largest; size > 0; size--) {
    for (let bucket: u32 = 0; bucket < numBuckets; bucket++) {
      if (load<u32>(sizes + bucket * 4) != size) continue;
      let seed: u32 = 0;
      while (!place(records, links, load<u32>(heads + bucket * 4), seed)) if (++seed > 0xffff) unreachable();
      store<u16>(pairSeeds + bucket * 4, seed);
    }
  }
}

@inline function keyOfRecord(records: usize, index: u32): u64 {
  const record = records + (index - 1) * 16;
  return pairKey(load<u32>(record), load<u32>(record, 4));
}

@inline function freeSlot(slot: usize): void {
  store<u64>(slot, 0);
  store<u32>(slot, NO_RANK, 8);
}

function place(records: usize, links: usize, index: u32, seed: u32): bool {
  if (index == 0) return true;
  const key = keyOfRecord(records, index);
  const slot = pairSlots + slotOf(key, seed);
  if (load<u32>(slot, 8) != NO_RANK) return false;
  const record = records + (index - 1) * 16;
  store<u64>(slot, key | ((<u64>load<u32>(record, 8)) << 42));
  store<u32>(slot, load<u32>(record, 12), 8);
  if (place(records, links, load<u32>(links + (index - 1) * 4), seed)) return true;
  freeSlot(slot);
  return false;
}
