// Finds the rows that repeat an earlier one. Memory holds a few numbers a row; keys and n-grams wait on disk.
import { setImmediate as letMessagesIn } from "node:timers/promises";
import type { Control } from "../../../contracts/job";
import { Spool, type SpoolOptions } from "../../../io/spool";
import { FIRST_BAND, type Fingerprints, PROMPT_KEY, type RepeatSettings } from "./fingerprints";
import { Similarity } from "./similarity";
import { NUM_BANDS } from "./sketcher";

/** Rows count from 0 here. */
export interface Repeats {
  /** The earlier row that each row repeats, plus one; 0 for none. */
  earlier: Uint32Array;
  /** The Jaccard similarity in whole percent, or `EXACT`. */
  percent: Uint8Array;
  /** An earlier row with the same prompt, plus one: the first that repeats no row itself, where there is one. */
  samePrompt?: Uint32Array;
  prompts?: RepeatSettings["prompts"];
}

export const EXACT = 255;

/**
 * Rows made from one template fill a bucket without being near-duplicates, and comparing them all would take quadratic
 * time. So a row meets only its latest neighbours in a bucket: as many as this many n-grams a band pay for.
 */
const GRAM_BUDGET = 2e8;
const FEWEST_NEIGHBOURS = 4;
const ROWS_BETWEEN_PAUSES = 0xfff;
const ROWS_FETCHED = 128;

export class RepeatFinder {
  private readonly keys: Spool;
  private readonly grams: Spool;
  private readonly chunks: { offset: number; numRows: number }[] = [];
  private numRows = 0;
  private similarity?: Similarity;
  private pausedAt = 0;

  constructor(
    private readonly settings: RepeatSettings,
    spool: SpoolOptions,
  ) {
    this.keys = new Spool(spool);
    this.grams = new Spool(spool);
  }

  /** Chunks must come in order. */
  add({ keys, grams, numGrams }: Fingerprints): void {
    this.chunks.push({ offset: this.keys.append(numGrams), numRows: numGrams.length });
    this.keys.append(keys);
    this.grams.append(grams);
    this.numRows += numGrams.length;
  }

  /** `settings` may ask for less than the fingerprints hold. */
  async find(control: Control, { near, prompts } = this.settings): Promise<Repeats> {
    const { numRows } = this;
    const repeats: Repeats = { earlier: new Uint32Array(numRows), percent: new Uint8Array(numRows) };
    const keys = new Int32Array(numRows);
    const links = new Int32Array(numRows);
    const table = new Int32Array(Math.ceil(1.5 * numRows) + 1);
    linkEqual(this.readColumn(0, keys), this.readColumn(1, links), table, repeats.earlier);
    for (let row = 0; row < numRows; row++) if (repeats.earlier[row] !== 0) repeats.percent[row] = EXACT;
    if (near) await this.findNear(near.threshold, { keys, links, table }, repeats, control);
    if (!prompts) return repeats;
    const samePrompt = new Uint32Array(numRows);
    const [low, high] = [this.readColumn(PROMPT_KEY, keys), this.readColumn(PROMPT_KEY + 1, links)];
    linkEqual(low, high, table, samePrompt, repeats.earlier);
    return { ...repeats, samePrompt, prompts };
  }

  /**
   * Gives `onPair` each row of a run of chunks, with each earlier one there that is a near-duplicate, and with the first
   * that is equal or has its prompt. Pairs that `matters` refuses are not compared. Copies come last, in order, and are
   * not compared with others. What it finds does not depend on the rows outside the run.
   */
  async findRelated(
    { start, end }: { start: number; end: number },
    matters: (row: number, earlier: number, isCopy: boolean) => boolean,
    onPair: (row: number, earlier: number) => void,
    control: Control,
  ): Promise<void> {
    const numRows = end - start;
    const [keys, links, table] = [numRows, numRows, Math.ceil(1.5 * numRows) + 1].map((size) => new Int32Array(size));
    const firsts = new Uint32Array(numRows);
    const link = (key: number): void => {
      linkEqual(this.readColumn(key, keys, start), this.readColumn(key + 1, links, start), table, firsts.fill(0));
    };
    const giveFirsts = (isCopy: boolean): void => {
      for (let row = 0; row < numRows; row++) {
        const first = start + firsts[row] - 1;
        if (firsts[row] !== 0 && matters(start + row, first, isCopy)) onPair(start + row, first);
      }
    };
    link(PROMPT_KEY);
    giveFirsts(false);
    link(0);
    const percent = new Uint8Array(numRows).map((_, row) => (firsts[row] === 0 ? 0 : EXACT));
    this.similarity ??= new Similarity(
      this.grams,
      this.readColumn(-1, new Int32Array(this.numRows)),
      this.settings.near?.threshold ?? 1,
    );
    const numGrams = this.readColumn(-1, keys, start).reduce((sum, count) => sum + count, 0);
    const limit = Math.max(FEWEST_NEIGHBOURS, GRAM_BUDGET / (numGrams + 16 * numRows));
    for (let band = 0; band < NUM_BANDS; band++) {
      linkBuckets(this.readColumn(FIRST_BAND + band, keys, start), table, links, percent);
      for (let row = 0; row < numRows; row++) {
        if ((row & ROWS_BETWEEN_PAUSES) === 0) await this.pause(band + row / numRows, control);
        for (let other = links[row], count = 0; other !== 0 && count < limit; other = links[other - 1], count++) {
          const earlier = start + other - 1;
          if (matters(start + row, earlier, false) && this.similarity.ifNear(start + row, earlier))
            onPair(start + row, earlier);
        }
      }
    }
    giveFirsts(true);
  }

  close(): void {
    this.keys.close();
    this.grams.close();
  }

  private async findNear(
    threshold: number,
    { keys, links, table }: Record<"keys" | "links" | "table", Int32Array>,
    repeats: Repeats,
    control: Control,
  ): Promise<void> {
    const { numRows } = this;
    const similarity = this.similarity ?? new Similarity(this.grams, this.readColumn(-1, keys), threshold);
    const numNeighbours = Math.max(FEWEST_NEIGHBOURS, GRAM_BUDGET / (this.grams.sizeInBytes / 4 + 16 * numRows));
    for (let band = 0; band < NUM_BANDS; band++) {
      linkBuckets(this.readColumn(FIRST_BAND + band, keys), table, links, repeats.percent);
      for (let row = 0; row < numRows; row++) {
        if ((row & ROWS_BETWEEN_PAUSES) === 0) await this.pause(band + row / numRows, control);
        if (links[row] !== 0 && repeats.earlier[row] === 0)
          compareNeighbours(row, links, numNeighbours, similarity, repeats);
      }
    }
  }

  private async pause(numBandsDone: number, control: Control): Promise<void> {
    if (performance.now() - this.pausedAt <= 100) return;
    control.progress({ phase: "Comparing rows", done: numBandsDone, total: NUM_BANDS, unit: "steps" });
    await letMessagesIn();
    control.signal.throwIfAborted();
    this.pausedAt = performance.now();
  }

  /** One key of each row from `start`, where a chunk starts. The counts of n-grams stand before the keys, as key -1. */
  private readColumn(key: number, column: Int32Array, start = 0): Int32Array {
    let row = -start;
    for (const { offset, numRows } of this.chunks) {
      if (row >= 0) this.keys.read(column.subarray(row, row + numRows), offset + 4 * (key + 1) * numRows);
      row += numRows;
    }
    return column;
  }
}

/** Links each row to the first with the same two keys, plus one. A first row that is `repeated` gives way to the next. */
function linkEqual(
  low: Int32Array,
  high: Int32Array,
  table: Int32Array,
  links: Uint32Array,
  repeated?: Uint32Array,
): void {
  table.fill(0);
  for (let row = 0; row < low.length; row++) {
    if (row % ROWS_FETCHED === 0) fetchPlaces(low, row, table);
    if (low[row] === 0) continue;
    let place = placeOf(low[row], table);
    while (table[place] !== 0 && (low[table[place] - 1] !== low[row] || high[table[place] - 1] !== high[row]))
      place = place + 1 === table.length ? 0 : place + 1;
    links[row] = table[place];
    if (table[place] === 0 || repeated?.[table[place] - 1]) table[place] = row + 1;
  }
}

function placeOf(key: number, table: Int32Array): number {
  return Math.floor((key >>> 0) * 2 ** -32 * table.length);
}

/** Keeps the compiler from leaving out the reads of `fetchPlaces`. */
const fetched = new Int32Array(1);

/** A large table is not in the processor's cache. These reads do not wait for one another, as those of a search do. */
function fetchPlaces(keys: Int32Array, start: number, table: Int32Array): void {
  let bits = 0;
  for (let row = start, end = Math.min(start + ROWS_FETCHED, keys.length); row < end; row++)
    bits ^= table[placeOf(keys[row], table)];
  fetched[0] = bits;
}

/** Links each row to the latest earlier row with the same key, plus one. Exact repeats add nothing to a bucket. */
function linkBuckets(keys: Int32Array, table: Int32Array, links: Int32Array, percent: Uint8Array): void {
  table.fill(0);
  links.fill(0);
  // The bits that a row's number leaves free hold some of its key, which spares most looks at the keys of other rows.
  const numRowBits = 32 - Math.clz32(keys.length);
  const rowMask = 2 ** numRowBits - 1;
  for (let row = 0; row < keys.length; row++) {
    if (row % ROWS_FETCHED === 0) fetchPlaces(keys, row, table);
    const key = keys[row];
    if (key === 0 || percent[row] === EXACT) continue;
    const tag = key << numRowBits;
    let place = placeOf(key, table);
    for (let entry = table[place]; entry !== 0; entry = table[place]) {
      if ((entry & ~rowMask) === tag && keys[(entry & rowMask) - 1] === key) break;
      place = place + 1 === table.length ? 0 : place + 1;
    }
    links[row] = table[place] & rowMask;
    table[place] = tag | (row + 1);
  }
}

function compareNeighbours(
  row: number,
  links: Int32Array,
  limit: number,
  similarity: Similarity,
  repeats: Repeats,
): void {
  for (let other = links[row], count = 0; other !== 0 && count < limit; other = links[other - 1], count++) {
    const jaccard = similarity.ifNear(row, other - 1);
    if (jaccard === 0) continue;
    repeats.earlier[row] = other;
    repeats.percent[row] = Math.floor(100 * jaccard + 1e-9);
    return;
  }
}
