// The statistics of all chunks so far. Every part is a count or an order, so the sum is exact.

import { type LengthTables, MEASURES, type Measure } from "../../contracts/measures";
import type { Origin } from "../../contracts/problem-log";
import type { KeptFigures } from "../../contracts/trainers";
import { parseJson } from "../../json/parse";
import type { Json } from "../../json/value";
import { type LongRow, NUM_LONGEST } from "./chunk-lengths";
import type { ChunkTally, ImageLimits } from "./chunk-tally";
import { type Groups, joinGroups } from "./groups";
import { noFigures, sumOf } from "./kept-tally";

export interface PlacedRow {
  length: number;
  row: number;
  line?: number;
  file: string;
  id?: Json;
}

export class Tally {
  numTemplateErrors = 0;
  isTemplated = false;
  namesFiles = false;
  readonly maskSources: Record<string, number> = {};
  /** Longest first; of equals, the later row first. */
  readonly longest = { sequence: [] as PlacedRow[], total: [] as PlacedRow[] };
  /** With a trainer, for each dataset. */
  readonly kept: KeptFigures[] = [];
  readonly groups: Groups = new Map();
  imageLimits?: ImageLimits;
  private readonly counts = new Map<string, Map<number, number>>();

  add(chunk: ChunkTally, origin: Origin, source = 0): void {
    if (chunk.kept) this.kept[source] = sumOf([this.kept[source] ?? noFigures(), chunk.kept]);
    if (chunk.groups) joinGroups(this.groups, chunk.groups);
    if (chunk.imageLimits) {
      const others = chunk.imageLimits.others.map(({ value, tokens_saved: saved }, index) => ({
        value,
        tokens_saved: saved + (this.imageLimits?.others[index].tokens_saved ?? 0),
      }));
      this.imageLimits = { ...chunk.imageLimits, others };
    }
    this.numTemplateErrors += chunk.numTemplateErrors;
    this.isTemplated ||= chunk.isTemplated;
    this.namesFiles ||= Boolean(chunk.namesFiles);
    for (const [source, count] of Object.entries(chunk.maskSources)) {
      this.maskSources[source] = (this.maskSources[source] ?? 0) + count;
    }
    for (const [measure, runs] of Object.entries(chunk.tables)) {
      const counts = this.counts.get(measure) ?? new Map<number, number>();
      this.counts.set(measure, counts);
      for (let index = 0; index < runs.length; index += 2) {
        counts.set(runs[index], (counts.get(runs[index]) ?? 0) + runs[index + 1]);
      }
    }
    keepLongest(this.longest.sequence, chunk.longest.sequence, origin);
    keepLongest(this.longest.total, chunk.longest.total, origin);
  }

  tables(): LengthTables {
    const tables: LengthTables = {};
    for (const measure of Object.keys(MEASURES) as Measure[]) {
      const counts = this.counts.get(measure);
      if (counts) tables[measure] = [...counts].sort(([a], [b]) => a - b);
    }
    return tables;
  }
}

function keepLongest(kept: PlacedRow[], rows: LongRow[], { file, rowsBefore, linesBefore }: Origin): void {
  const least = kept[NUM_LONGEST - 1]?.length ?? 0;
  for (const [length, row, line, id] of rows) {
    if (length < least) continue;
    kept.push({
      row: row + rowsBefore,
      ...(line === undefined ? {} : { line: line + linesBefore }),
      file,
      ...(id === undefined ? {} : { id: parseJson(id) }),
      length,
    });
  }
  kept.sort((a, b) => b.length - a.length || b.row - a.row).splice(NUM_LONGEST);
}
