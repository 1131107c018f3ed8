// What the row browser's job, its editor and its view tell each other. Rows count from 1, and places in a list from 0.
import type { Measure } from "./measures";
import type { Preview } from "./preview";
import type { Position, Problem } from "./problem";
import type { DatasetRef } from "./project";
import type { ShapeName } from "./shapes";

export const PAGE_SIZE_IN_ROWS = 32;

export interface RowQuery {
  search: string;
  measure: Measure;
  /** Both inclusive. A measure of turns matches a row that has such a turn. */
  min?: number;
  max?: number;
  order: "file" | "longest" | "shortest";
}

export const ALL_ROWS: RowQuery = { search: "", measure: "sequence", order: "file" };

export function needsLengths({ min, max, order }: RowQuery): boolean {
  return min !== undefined || max !== undefined || order !== "file";
}

export function isInRange(length: number, { min = 0, max = Infinity }: RowQuery): boolean {
  return length >= min && length <= max;
}

/** The text as it is, in any letter case. */
export function searchPattern(search: string, flags = ""): RegExp {
  return new RegExp(search.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), `iu${flags}`);
}

export interface RowsStatus {
  /** Names this state of the files. */
  key: string;
  format: string;
  shape?: ShapeName;
  numFiles: number;
  sizeInBytes?: number;
  isLocal: boolean;
  /** The rows that are known so far. */
  numRows: number;
  isCountFinal: boolean;
  /** The index will not grow: it is whole, or `failure` stopped it. */
  isSettled: boolean;
  indexedInBytes: number;
  /** A file has changed since it was opened. */
  isStale: boolean;
  warnings: Problem[];
  failure?: Problem;
  /** Set once tokens are counted. */
  tokenizer?: string;
}

/** A measure of turns has one length for each such turn. */
export type Lengths = Partial<Record<Measure, number[]>>;

export interface RowSummary {
  row: number;
  snippet: string;
  lengths: Lengths;
  hasProblem: boolean;
}

export interface ShownText {
  text: string;
  /** Characters that are left out at the end. */
  numHidden: number;
}

export interface Turn {
  role: string;
  /** The tokens of its content. */
  length?: number;
  parts: (ShownText & { label?: string; isCode?: boolean })[];
  isFolded?: boolean;
}

export interface RowDetail {
  at: Position & { row: number };
  problem?: Problem;
  lengths: Lengths;
  sections: { title?: string; turns: Turn[] }[];
  raw: ShownText;
}

/** The rows that match a query, in its order, as a file in the cache. */
export interface Selection {
  name: string;
  numRows: number;
}

export type ToRowsView =
  /** Forget all rows: the data or its settings have changed. */
  | { type: "reset"; dataset: DatasetRef; title: string }
  | { type: "status"; status: RowsStatus }
  | { type: "failed"; message: string }
  | { type: "uncounted"; message: string }
  | { type: "show"; query: RowQuery; row?: number }
  | { type: "selecting"; query: RowQuery; text: string; share?: number }
  /** `list` grows with each new list of rows. With no `numRows`, the list is the whole dataset. */
  | { type: "selected"; list: number; query: RowQuery; numRows?: number }
  | { type: "page"; list: number; start: number; rows: RowSummary[] }
  | { type: "detail"; detail: RowDetail }
  | { type: "preview"; row: number; preview: Preview };

export type FromRowsView =
  | { type: "ready" }
  | { type: "page"; list: number; start: number }
  | { type: "detail"; row: number }
  /** Index up to this row, even if that means a download. */
  | { type: "reach"; row: number }
  | { type: "query"; query: RowQuery }
  | { type: "preview" | "copy" | "open-line"; row: number }
  | { type: "cancel" | "reload" | "choose-tokenizer" | "map-columns" | "statistics" };

export interface RowsViewState {
  dataset: DatasetRef;
  row?: number;
}
