import type { Problem } from "../../contracts/problem";
import type { Chunk, ChunkOptions, Format } from "./dataset";
import type { TypedColumn } from "./kept-types";

export interface PlanOptions extends ChunkOptions {
  /** The caller wants the first rows only: chunks are small, and a pipe is not used up. */
  isSample?: boolean;
}

/** One file of a dataset. Its rows, in `rows` and in `rowsBefore`, count from its own start. */
export interface FileReader {
  format: Format;
  numRows?: number;
  warnings: Problem[];
  columns?: string[];
  /** These columns store tools or their arguments as structs, which fills them with nulls where their keys differ. */
  toolColumns?: string[];
  types?(): Promise<TypedColumn[]>;
  chunks(options: PlanOptions): AsyncIterable<Chunk>;
}

/** A file whose rows are known only once all of it is read, as the CSV or JSON array that holds the same rows. */
export interface ConvertedFile {
  bytes: Uint8Array;
  warnings: Problem[];
  /** The file's own line for each line of the text, from line 0. Without it, rows have no lines. */
  linesInFile?: number[];
}
