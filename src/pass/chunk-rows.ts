// A chunk's rows as a pass gets them: the usable ones are given out, and the others are logged and counted.

import { createHash, type Hash } from "node:crypto";
import type { Problem } from "../contracts/problem";
import { ProblemLog, type ProblemTally } from "../contracts/problem-log";
import type { Row, RowBlock } from "../core/datasets/dataset";
import type { EncodeOptions, Encoder } from "../core/encode/encoder";
import { valueAt } from "../core/records/column";
import { contentsOf } from "../core/records/content";
import { examplesOf } from "../core/records/record";
import type { Shape } from "../core/records/shape";
import { type EncodedRow, encodeRow, type RecordRow, readRow, warningsOf } from "./row";

/** It is stored in parts. A skipped row cannot be used; a dropped one is left out by a rule, such as the maximum length. */
export interface RowCounts extends ProblemTally {
  numUsed: number;
  numSkipped: number;
  numDropped: number;
  /** With a filter: the rows that it left out, which count as nothing else. */
  numFiltered?: number;
  /** With a filter that left out every row: the sentence that lists the columns. */
  columnsNote?: string;
  /** Of the rows' content, if the pass asked for it. */
  fingerprint?: string;
}

/** `Reading` says how the source's rows are read: for most passes, their `Shape`. */
export class ChunkRows<Reading = Shape> {
  private readonly log: ProblemLog;
  private numSkipped = 0;
  private numDropped = 0;
  private hash?: Hash;
  private filtered?: { indexes: Set<number>; count: number };

  constructor(
    public block: RowBlock,
    readonly reading: Reading,
    maxProblems: number,
    private readonly range = { start: 0, end: block.numRows },
    /** How often each row is taken, if not once. */
    public times?: Uint32Array,
  ) {
    this.log = new ProblemLog(maxProblems);
  }

  /** The block's rows that the pass takes. */
  indexes(): number[] {
    const indexes: number[] = [];
    for (let index = this.range.start; index < this.range.end; index++)
      for (let left = this.times?.[index] ?? 1; left > 0; left--) indexes.push(index);
    return indexes;
  }

  /** Leaves out the rows that fail the test. Call it before any row is taken. */
  keepOnly(test: (row: Row) => boolean): void {
    const { block } = this;
    const times = new Uint32Array(block.numRows);
    const kept = new Map<number, Row>();
    const filtered = { indexes: new Set<number>(), count: 0 };
    for (const index of this.indexes()) {
      const row = block.row(index);
      if (kept.has(index) || test(row)) {
        kept.set(index, row);
        times[index]++;
      } else {
        filtered.indexes.add(index);
        filtered.count++;
      }
    }
    [this.times, this.filtered] = [times, filtered];
    this.block = { ...block, row: (index) => kept.get(index) ?? block.row(index) };
  }

  isFilteredOut(index: number): boolean {
    return this.filtered?.indexes.has(index) ?? false;
  }

  /** With no problem, the cause was noted before. */
  skip(problem?: Problem): undefined {
    this.numSkipped++;
    if (problem) this.log.add(problem);
  }

  drop(reason?: Problem): undefined {
    this.numDropped++;
    if (reason) this.log.add(reason);
  }

  /** For a problem of a row that is used all the same. */
  note(...problems: Problem[]): void {
    for (const problem of problems) this.log.add(problem);
  }

  /** One row's record, with no warning logged yet, for a pass that has a loop of its own. */
  record(this: ChunkRows<Shape>, index: number): RecordRow | undefined {
    const row = readRow(this.block.row(index), this.reading);
    return row.problem ? this.skip(row.problem) : row;
  }

  *records(this: ChunkRows<Shape>): Generator<RecordRow> {
    for (const index of this.indexes()) {
      const row = this.record(index);
      if (!row) continue;
      this.note(...warningsOf(row));
      yield row;
    }
  }

  *encoded(this: ChunkRows<Shape>, encoder: Encoder, options?: EncodeOptions): Generator<EncodedRow> {
    for (const index of this.indexes()) {
      const read = this.record(index);
      const row = read && encodeRow(read, encoder, options);
      if (row?.problem) this.skip(row.problem);
      else if (row?.dropped) this.drop(row.dropped);
      else if (row) {
        this.note(...warningsOf(row));
        yield row;
      }
    }
  }

  /** Each row's documents, messages, prompts or completions. */
  *texts(this: ChunkRows<Shape>): Generator<string[]> {
    const column = this.reading.name === "text" ? this.reading.columns.text : undefined;
    for (const index of this.indexes()) {
      const given = this.block.row(index);
      const row = readRow(given, this.reading);
      if (row.problem) {
        const isNull = column && !given.problem && (valueAt(given.value, column) ?? null) === null;
        this.skip(isNull ? { ...row.problem, code: "null-text" } : row.problem);
      } else {
        this.note(...warningsOf(row));
        yield row.record.kind === "text" ? [row.record.text] : examplesOf(row.record).flatMap(contentsOf);
      }
    }
  }

  /** Takes a text that a row gave. JSONL's own bytes stand for all of them. */
  addToFingerprint(text: string): void {
    const { jsonl } = this.block;
    this.hash ??= createHash("sha256").update(jsonl?.bytes ?? "");
    if (!jsonl) this.hash.update(text).update("\0");
  }

  counts(): RowCounts {
    const { log, numSkipped, numDropped, range, times } = this;
    const numUsed = (times ? this.indexes().length : range.end - range.start) - numSkipped - numDropped;
    return {
      counts: log.counts,
      problems: log.problems,
      numUsed,
      numSkipped,
      numDropped,
      ...(this.filtered && { numFiltered: this.filtered.count }),
      fingerprint: this.hash?.digest("hex"),
    };
  }
}
