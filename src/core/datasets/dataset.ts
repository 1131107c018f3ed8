import type { Problem } from "../../contracts/problem";
import type { Json } from "../../json/value";
import type { TypedColumn } from "./kept-types";

export type Format = "jsonl" | "json" | "parquet" | "arrow" | "csv" | "text";

/**
 * A run of whole rows from one file, of about 2 MB, as plain data that any thread can read with no network.
 * The cuts depend on the data alone, never on the number of workers, so every job gives the same bytes with any.
 */
export interface Chunk {
  file: string;
  /** This chunk's share of the dataset's `sizeInBytes`, for progress. */
  sizeInBytes: number;
  /** The dataset's rows before this chunk, when the reader left some out to serve a range. */
  rowsBefore?: number;
  /** How often a pass takes each row, if not once. */
  times?: Uint32Array;
}

export interface ChunkOptions {
  /** Tables decode no other column. Case and surrounding spaces do not count, and a name need not exist. */
  columns?: string[];
  /** A hint: chunks wholly outside these rows (from 0, the end exclusive) may be left out. */
  rows?: { start: number; end: number };
  /** Only these of `Dataset.files` (the end exclusive). Rows then count from the first of them. */
  files?: { start: number; end: number };
}

export interface Dataset {
  format: Format;
  files: { name: string; path?: string; sizeInBytes?: number }[];
  sizeInBytes?: number;
  /** Where the format knows it without a pass over the rows. */
  numRows?: number;
  /** What is worth saying once about the files, such as a guessed encoding. */
  warnings: Problem[];
  /** The names of a table's columns, in its first file. */
  columns?: string[];
  /** The types of the columns, if all files are tables. It opens every file. */
  types(): Promise<TypedColumn[] | undefined>;
  /**
   * The first 100 rows or so of the dataset or of one file, with their positions. It does not use up standard input.
   * The columns of a table that are not asked for hold null.
   */
  sample(columns?: string[], fileIndex?: number): Promise<Row[]>;
  chunks(options?: ChunkOptions): AsyncIterable<Chunk>;
}

/** A row, or the reason why it cannot be read. Its position counts from the start of its chunk, from 1. */
export type Row = {
  at: { file: string; row: number; line?: number };
  /** The row as it stands in a JSONL file, without its line ending. */
  bytes?: Uint8Array;
} & ({ value: Json; problem?: undefined } | { value?: undefined; problem: Problem });

/** A chunk that has been read. Rows are parsed when asked for. */
export interface RowBlock {
  numRows: number;
  /** The lines of the file that the chunk spans; 0 for a format with no lines. */
  numLines: number;
  /** Counts from 0. */
  row(index: number): Row;
  /** Of a table: some of the decoded columns with the values of their `TypedColumn`, which lose nothing. */
  storedColumns?(names: string[]): Promise<Json[][]>;
  /** For fast paths over JSONL that is valid UTF-8: row `i` is `bytes[starts[i], ends[i])`, on line `lines[i]` of the chunk. */
  jsonl?: { bytes: Uint8Array; starts: Uint32Array; ends: Uint32Array; lines: Uint32Array };
}
