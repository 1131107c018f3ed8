// The messages of the report, which shows one dataset or several side by side.
import type { Measure } from "./measures";
import type { LengthOptions } from "./options";
import type { Position } from "./problem";
import type { DatasetRef } from "./project";
import type { StatsReport } from "./stats";

export interface Limit {
  maxLength: number;
  overflow: LengthOptions["overflow"];
}

export interface ReportEntry {
  label: string;
  tokenizerLabel: string;
  report: StatsReport;
  /** The data or its settings have changed since the report was made. */
  isStale: boolean;
  /** What the dataset's settings say, for the other jobs. */
  saved: Partial<Limit>;
}

/** What an exported page holds. */
export interface ReportPage {
  entries: ReportEntry[];
  limit?: Limit;
}

/** What a panel needs to come back after the window reloads. */
export interface ReportState {
  datasets: DatasetRef[];
  limit?: Limit;
}

export type ReportEvent =
  | { type: "show"; datasets: DatasetRef[]; entries: ReportEntry[]; isWorking: boolean }
  | { type: "working"; title: string }
  | { type: "missing" };

/** Both ends are inside the range. A measure of turns means the rows that have such a turn. */
export interface LengthRange {
  measure: Measure;
  min?: number;
  max?: number;
}

export type NextCommand = "previewTemplate" | "checkDataset" | "trainTokenizer" | "exportTrainingData";

/** An `index` is a dataset's place among the entries. */
export interface ReportRequests extends Record<"saveLimit" | "saveRecipe" | "export", (limit: Limit) => void> {
  recompute(): void;
  chooseTokenizer(): void;
  browse(rows: { index: number; lengths?: LengthRange }): void;
  open(at: Position): void;
  openReport(index: number): void;
  next(command: NextCommand): void;
}
