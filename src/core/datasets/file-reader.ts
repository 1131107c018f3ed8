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
