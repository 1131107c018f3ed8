// The statistics of one chunk, as plain data that is small enough to store.

import type { Measure } from "../../contracts/measures";
import type { StatsReport } from "../../contracts/stats";
import type { KeptFigures } from "../../contracts/trainers";
import type { Encoded, Encoder } from "../../core/encode/encoder";
import { rowId } from "../../core/records/content";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { stringifyJson } from "../../json/stringify";
import type { ChunkRows } from "../../pass/chunk-rows";
import { warningsOf } from "../../pass/row";
import { imageLengths, measureRow, type RowLengths } from "../../pass/row-lengths";
import { fastRows } from "./fast-path";
import { addToGroups, columnReader, type Groups } from "./groups";
import { addRow, addWholeRow, noFigures } from "./kept-tally";

export const NUM_LONGEST = 100;

/** `id` is JSON text, which keeps every kind of number across threads. */
export type LongRow = [length: number, row: number, line: number | undefined, id: string | undefined];

export type ImageLimits = NonNullable<StatsReport["image_limits"]>;

export interface ChunkTally {
  numTemplateErrors: number;
  isTemplated: boolean;
  /** Each is length, count, length, count… */
  tables: Partial<Record<Measure, Uint32Array>>;
  maskSources: Record<string, number>;
  longest: { sequence: LongRow[]; total: LongRow[] };
  /** With a trainer. */
  kept?: KeptFigures;
  groups?: Groups;
  imageLimits?: ImageLimits;
  /** Whether some row names a file of media, which may change while the row does not. */
  namesFiles?: boolean;
}

interface Measured {
  row: RowLengths;
  index: number;
  line: number | undefined;
}

export function tallyChunk(rows: ChunkRows, tokenizer: Tokenizer, encoder?: Encoder, groupBy?: string): ChunkTally {
  const { block } = rows;
  const measured: Measured[] = [];
  const groups: Groups = new Map();
  const groupOf = groupBy === undefined ? undefined : columnReader(groupBy);
  const fast = groupOf ? undefined : fastRows(block, rows.reading, tokenizer, encoder);
  const kept = encoder?.trainer && noFigures();
  let namesFiles = false;
  for (const index of rows.indexes()) {
    const quick = fast?.(index);
    const read = quick ? undefined : rows.record(index);
    if (quick) measured.push({ row: quick, index, line: block.jsonl?.lines[index] });
    if (quick && kept) addWholeRow(kept, quick.lengths);
    if (!read) continue;
    const { measured: lengths, row } = measureRow(read, tokenizer, encoder);
    namesFiles ||= Boolean(row.sides?.some(readsFiles));
    if (kept && lengths.failure) {
      rows.skip(lengths.failure.problem);
      continue;
    }
    if (kept) addRow(kept, row);
    if (row.sides?.length === 0) {
      rows.drop(row.dropped);
      continue;
    }
    if (groupOf) addToGroups(groups, groupOf(read.value), lengths);
    lengths.id = rowId(row.value);
    rows.note(...(lengths.failure ? [lengths.failure.problem] : warningsOf(row)));
    measured.push({ row: lengths, index, line: row.at.line });
  }
  const maskSources: Record<string, number> = {};
  for (const { row } of measured)
    if (row.maskSource) maskSources[row.maskSource] = (maskSources[row.maskSource] ?? 0) + 1;
  return {
    numTemplateErrors: measured.filter(({ row }) => row.failure).length,
    isTemplated: measured.some(({ row }) => row.isTemplated),
    tables: tablesOf(measured),
    maskSources,
    kept,
    ...(groupOf && { groups }),
    imageLimits: imageLimitsOf(measured, encoder),
    namesFiles,
    longest: { sequence: longestBy("sequence", measured), total: longestBy("total", measured) },
  };
}

/** A trainer may scale images before the processor does, so another limit of the processor says little there. */
function imageLimitsOf(measured: Measured[], encoder?: Encoder): ImageLimits | undefined {
  const limit = encoder?.trainer ? undefined : encoder?.images.processor?.limit;
  const images = limit ? measured.flatMap(({ row }) => row.images ?? []) : [];
  if (!limit || images.length === 0) return undefined;
  const { key, value } = limit;
  const total = (most: number): number => images.reduce((sum, { size }) => sum + limit.count(size, most), 0);
  const now = total(value);
  const others = limit.others.filter((other) => other < value);
  return { key, value, others: others.map((other) => ({ value: other, tokens_saved: now - total(other) })) };
}

function readsFiles({ images = [], mediaFaults = [] }: Encoded): boolean {
  return (
    images.some(({ location }) => "path" in location) || mediaFaults.some(({ code }) => code === "image-unreadable")
  );
}

function tablesOf(measured: Measured[]): ChunkTally["tables"] {
  const values = new Map<string, number[]>();
  const add = (measure: string, length: number): void => {
    const list = values.get(measure);
    if (list) list.push(length);
    else values.set(measure, [length]);
  };
  for (const { row } of measured) {
    const lengths = row.lengths as Record<string, number>;
    for (const measure in lengths) add(measure, lengths[measure]);
    if (row.turns) for (const { role, length } of row.turns) add(role, length);
    if (row.images) for (const [measure, length] of row.images.flatMap(imageLengths)) add(measure, length);
  }
  return Object.fromEntries([...values].map(([measure, list]) => [measure, runsOf(new Uint32Array(list).sort())]));
}

function runsOf(sorted: Uint32Array): Uint32Array {
  const runs: number[] = [];
  for (let index = 0; index < sorted.length; index++) {
    if (index > 0 && sorted[index] === sorted[index - 1]) runs[runs.length - 1]++;
    else runs.push(sorted[index], 1);
  }
  return new Uint32Array(runs);
}

function longestBy(measure: "sequence" | "total", measured: Measured[]): LongRow[] {
  // One number for each row, its length above its place, so that a plain numeric sort puts later rows above their ties.
  const ranks = new Float64Array(measured.length);
  for (let place = 0; place < measured.length; place++) {
    ranks[place] = (measured[place].row.lengths[measure] ?? -1) * measured.length + place;
  }
  return [...ranks.sort().subarray(-NUM_LONGEST)]
    .filter((rank) => rank >= 0)
    .map((rank) => {
      const { row, index, line } = measured[rank % measured.length];
      return [
        Math.floor(rank / measured.length),
        index + 1,
        line,
        row.id === undefined ? undefined : stringifyJson(row.id),
      ];
    });
}
