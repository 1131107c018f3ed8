// The statistics of one chunk, as plain data that is small enough to store.
import type { Measure } from "../../contracts/measures";
import { ProblemLog, type ProblemTally } from "../../contracts/problem-log";
import type { RowBlock } from "../../core/datasets/dataset";
import { rowId } from "../../core/records/content";
import { toRecord } from "../../core/records/read";
import type { Shape } from "../../core/records/shape";
import { loneSurrogate } from "../../core/tokenizer/lone-surrogate";
import { stringifyJson } from "../../json/stringify";
import { type Meter, measureRow, type RowLengths } from "../../pass/row-lengths";
import { fastRows } from "./fast-path";

export const NUM_LONGEST = 100;

/** `id` is JSON text, which keeps every kind of number across threads. */
export type LongRow = [length: number, row: number, line: number | undefined, id: string | undefined];

export interface ChunkTally {
  numUsed: number;
  numTemplateErrors: number;
  isTemplated: boolean;
  /** Each is length, count, length, count… */
  tables: Partial<Record<Measure, Uint32Array>>;
  maskSources: Record<string, number>;
  longest: { sequence: LongRow[]; total: LongRow[] };
  problems: ProblemTally;
}

interface Measured {
  row: RowLengths;
  index: number;
  line: number | undefined;
}

export function tallyChunk(block: RowBlock, shape: Shape, meter: Meter, maxProblems: number): ChunkTally {
  const log = new ProblemLog(maxProblems);
  const measured: Measured[] = [];
  const fast = meter.encoder ? undefined : fastRows(block, shape, meter.tokenizer);
  for (let index = 0; index < block.numRows; index++) {
    const row = fast?.(index);
    const entry = row
      ? { row, index, line: block.jsonl?.lines[index] }
      : measureParsed(block, index, shape, meter, log);
    if (entry) measured.push(entry);
  }
  const maskSources: Record<string, number> = {};
  for (const { row } of measured)
    if (row.maskSource) maskSources[row.maskSource] = (maskSources[row.maskSource] ?? 0) + 1;
  return {
    numUsed: measured.length,
    numTemplateErrors: measured.filter(({ row }) => row.failure).length,
    isTemplated: measured.some(({ row }) => row.isTemplated),
    tables: tablesOf(measured),
    maskSources,
    longest: { sequence: longestBy("sequence", measured), total: longestBy("total", measured) },
    problems: { counts: log.counts, problems: log.problems },
  };
}

function measureParsed(
  block: RowBlock,
  index: number,
  shape: Shape,
  meter: Meter,
  log: ProblemLog,
): Measured | undefined {
  const { value, problem, at, bytes } = block.row(index);
  if (problem) return void log.add(problem);
  const outcome = toRecord(value, shape);
  if ("problem" in outcome)
    return void log.add({ ...outcome.problem, at: outcome.path ? { ...at, path: outcome.path } : at });
  const row = measureRow(outcome.record, meter);
  row.id = rowId(value);
  if (row.failure) log.add({ ...row.failure, at });
  if (bytes && hasLoneSurrogate(bytes, value)) log.add(loneSurrogate(at));
  return { row, index, line: at.line };
}

/** Only an escape can put half a character into a row, and few rows have one, so look at the bytes first. */
function hasLoneSurrogate(bytes: Uint8Array, value: unknown): boolean {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return buffer.includes("\\u") && !isWellFormed(value);
}

function isWellFormed(value: unknown): boolean {
  if (typeof value === "string") return value.isWellFormed();
  return typeof value !== "object" || value === null || Object.values(value).every(isWellFormed);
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
