import type { Spool } from "../../../io/spool";
import { GramSet } from "./gram-set";

/** Holds the rows that were read last: in a large bucket, each row is the next ones' neighbour. */
const CACHE_SIZE_IN_GRAMS = 1 << 22;
const CACHE_SLOTS = 1 << 16;

/** The exact Jaccard similarity of two rows' n-grams, so that no finding rests on an estimate. */
export class Similarity {
  /** Where each row's n-grams start, and at last where all end. */
  private readonly starts: Float64Array;
  private readonly set = new GramSet();
  private rowInSet = -1;
  private cache = new Int32Array(CACHE_SIZE_IN_GRAMS);
  private cacheEnd = 0;
  private readonly cachedRows = new Int32Array(CACHE_SLOTS).fill(-1);
  private readonly cachedStarts = new Int32Array(CACHE_SLOTS);

  constructor(
    private readonly grams: Spool,
    numGrams: Int32Array,
    private readonly threshold: number,
  ) {
    this.starts = new Float64Array(numGrams.length + 1);
    for (let row = 0; row < numGrams.length; row++) this.starts[row + 1] = this.starts[row] + numGrams[row];
  }

  /** The similarity if it reaches the threshold, else 0. Calls for one `row` should follow each other. */
  ifNear(row: number, other: number): number {
    const { set, starts, threshold } = this;
    const size = starts[row + 1] - starts[row];
    const otherSize = starts[other + 1] - starts[other];
    const needed = Math.ceil((threshold / (1 + threshold)) * (size + otherSize) - 1e-9);
    if (needed > Math.min(size, otherSize)) return 0;
    if (this.rowInSet !== row) {
      const start = this.load(row, size);
      set.reset(size);
      for (let index = start; index < start + size; index++) set.add(this.cache[index]);
      this.rowInSet = row;
    }
    const start = this.load(other, otherSize);
    const { cache } = this;
    let common = otherSize;
    // From the end: rows made from a template share their start more often.
    for (let index = start + otherSize - 1; index >= start; index--)
      if (!set.has(cache[index]) && --common < needed) return 0;
    return common / (size + otherSize - common);
  }

  /** Where the row's n-grams stand in the cache, until the next call. */
  private load(row: number, size: number): number {
    const slot = row & (CACHE_SLOTS - 1);
    if (this.cachedRows[slot] === row) return this.cachedStarts[slot];
    if (this.cacheEnd + size > this.cache.length) {
      if (size > this.cache.length) this.cache = new Int32Array(size);
      this.cachedRows.fill(-1);
      this.cacheEnd = 0;
    }
    this.grams.read(this.cache.subarray(this.cacheEnd, this.cacheEnd + size), 4 * this.starts[row]);
    this.cachedRows[slot] = row;
    this.cachedStarts[slot] = this.cacheEnd;
    this.cacheEnd += size;
    return this.cachedStarts[slot];
  }
}
