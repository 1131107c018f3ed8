// Counts the lengths of a chunk's rows as they come. It keeps almost no row, since the garbage collector would copy them.

import type { Measure } from "../../contracts/measures";
import { stringifyJson } from "../../json/stringify";
import { imageLengths, type RowLengths } from "../../pass/row-lengths";

export const NUM_LONGEST = 100;

/** Lengths below this are counted in place, and the others are sorted. */
const SHORT_LENGTH = 1024;

/** `id` is JSON text, which keeps every kind of number across threads. */
export type LongRow = [length: number, row: number, line: number | undefined, id: string | undefined];

export interface LengthFigures {
  numTemplateErrors: number;
  isTemplated: boolean;
  /** Each is length, count, length, count… */
  tables: Partial<Record<Measure, Uint32Array>>;
  maskSources: Record<string, number>;
  longest: { sequence: LongRow[]; total: LongRow[] };
}

export class ChunkLengths {
  readonly images: NonNullable<RowLengths["images"]> = [];
  private readonly counts = new Map<string, LengthCounts>();
  private readonly longestSequences = new LongestRows();
  private readonly longestTotals = new LongestRows();
  private readonly maskSources: Record<string, number> = {};
  private numTemplateErrors = 0;
  private isTemplated = false;

  add(row: RowLengths, index: number, line: number | undefined): void {
    const lengths = row.lengths as Record<string, number>;
    for (const measure in lengths) this.count(measure, lengths[measure]);
    if (row.turns) for (const { role, length } of row.turns) this.count(role, length);
    if (row.images) this.addImages(row.images);
    if (row.maskSource) this.maskSources[row.maskSource] = (this.maskSources[row.maskSource] ?? 0) + 1;
    if (row.failure) this.numTemplateErrors++;
    if (row.isTemplated) this.isTemplated = true;
    this.longestSequences.offer(row.lengths.sequence ?? -1, row, index, line);
    this.longestTotals.offer(row.lengths.total ?? -1, row, index, line);
  }

  figures(): LengthFigures {
    const { numTemplateErrors, isTemplated, maskSources } = this;
    const tables = Object.fromEntries([...this.counts].map(([measure, counts]) => [measure, counts.runs()]));
    const longest = { sequence: this.longestSequences.rows(), total: this.longestTotals.rows() };
    return { numTemplateErrors, isTemplated, tables, maskSources, longest };
  }

  private addImages(images: ChunkLengths["images"]): void {
    for (const image of images) {
      this.images.push(image);
      for (const [measure, length] of imageLengths(image)) this.count(measure, length);
    }
  }

  private count(measure: string, length: number): void {
    const counts = this.counts.get(measure);
    if (counts) counts.add(length);
    else this.counts.set(measure, new LengthCounts(length));
  }
}

class LengthCounts {
  private readonly short = new Uint32Array(SHORT_LENGTH);
  private readonly long: number[] = [];

  constructor(first: number) {
    this.add(first);
  }

  add(length: number): void {
    if (length < SHORT_LENGTH) this.short[length]++;
    else this.long.push(length);
  }

  runs(): Uint32Array {
    const runs: number[] = [];
    for (let length = 0; length < SHORT_LENGTH; length++) if (this.short[length]) runs.push(length, this.short[length]);
    for (const length of new Uint32Array(this.long).sort()) {
      if (length === runs.at(-2)) runs[runs.length - 1]++;
      else runs.push(length, 1);
    }
    return new Uint32Array(runs);
  }
}

/** By rising length. A later row ranks above its ties. */
class LongestRows {
  private kept: { length: number; row: RowLengths; index: number; line: number | undefined }[] = [];
  private leastLength = 0;

  offer(length: number, row: RowLengths, index: number, line: number | undefined): void {
    if (length < this.leastLength) return;
    this.kept.push({ length, row, index, line });
    if (this.kept.length < 3 * NUM_LONGEST) return;
    this.prune();
    this.leastLength = this.kept[0].length;
  }

  rows(): LongRow[] {
    this.prune();
    return this.kept.map(({ length, row: { id }, index, line }) => [
      length,
      index + 1,
      line,
      id === undefined ? undefined : stringifyJson(id),
    ]);
  }

  private prune(): void {
    this.kept = this.kept.sort((a, b) => a.length - b.length).slice(-NUM_LONGEST);
  }
}
