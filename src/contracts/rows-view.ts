// What the row browser's job, its editor and its view tell each other. Rows count from 1, and places in a list from 0.

import type { Measure } from "./measures";
import type { Preview, ShownImage } from "./preview";
import type { Action, Position, Problem } from "./problem";
import type { DatasetRef } from "./project";
import type { ShapeName } from "./shapes";
import type { SideLength } from "./side-lengths";

export const PAGE_SIZE_IN_ROWS = 32;

export interface RowQuery {
  search: string;
  /** A filter in CEL. */
  where?: string;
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
  parts: (ShownText & { label?: string; isCode?: boolean; length?: number; image?: ShownImage })[];
  isFolded?: boolean;
}

export interface RowDetail {
  at: Position & { row: number };
  problem?: Problem;
  lengths: Lengths;
  /** As the model sees them. */
  sides?: SideLength[];
  sections: { title?: string; turns: Turn[] }[];
  raw: ShownText;
}

/** The rows that match a query, in its order, as a file in the cache. */
export interface Selection {
  name: string;
  numRows: number;
}

export interface RowsRequest {
  countTokens?: boolean;
  /** The tokenizer is loaded and the rows are at hand, so only a template that runs away can take long. */
  isQuick?: boolean;
  page?: { start: number; selection?: string; search: string };
  row?: number;
  /** Index toward this row for a moment, even if that means a download. */
  indexTo?: number;
}

export interface RowsReply {
  status: RowsStatus;
  page?: RowSummary[];
  detail?: RowDetail;
}

export interface RowsRequests
  extends Record<"cancelSelect" | "chooseTokenizer" | "mapColumns" | "statistics", () => void> {
  rows(request: RowsRequest): RowsReply;
  /** It cancels the one before it. */
  select(request: { key: string; query: RowQuery }): Selection;
  preview(row: number): Preview | undefined;
  copy(row: number): void;
  takeAction(action: Action): void;
  openLine(at: Position): void;
  /** Forgets the dataset as it was read, and sends `open` again. */
  reload(): void;
}

export type RowMode = "turns" | "tokens" | "raw";

export type RowsEvent =
  /** Rows that were read under another `version` no longer hold. `query` and `row` are what a command asks to see. */
  | {
      type: "open";
      dataset: DatasetRef;
      title: string;
      model: { label: string; isBuiltIn: boolean };
      version: string;
      query?: RowQuery;
      row?: number;
      mode?: RowMode;
    }
  | { type: "file-changed" }
  | { type: "selecting"; text: string; share?: number };

export interface RowsViewState {
  dataset: DatasetRef;
  row?: number;
}
