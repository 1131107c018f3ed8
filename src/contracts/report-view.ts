// The messages of the report, which shows one dataset or several side by side.
import type { Measure } from "./measures";
import type { LengthOptions } from "./options";
import type { Action, Position, Problem } from "./problem";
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
  /** What the job warned of beside its report. */
  warnings?: Problem[];
  /** The data or its settings have changed since the report was made. */
  isStale: boolean;
  /** The job is still running, and the report is of the rows so far. */
  isPartial?: boolean;
  /** What the dataset's settings say, for the other jobs. */
  saved: Partial<Limit>;
}

/** One of several datasets, which could not be counted. */
export interface ReportFailure {
  label: string;
  problem: Problem;
}

/** What an exported page holds. */
export interface ReportPage {
  entries: ReportEntry[];
  failures?: ReportFailure[];
  limit?: Limit;
}

/** What a panel needs to come back after the window reloads. */
export interface ReportState {
  datasets: DatasetRef[];
  limit?: Limit;
}

export type ReportEvent =
  | { type: "show"; datasets: DatasetRef[]; entries: ReportEntry[]; failures: ReportFailure[]; isWorking: boolean }
  | { type: "working"; title: string }
  | { type: "missing" };

/** Both ends are inside the range. A measure of turns means the rows that have such a turn. */
export interface LengthRange {
  measure: Measure;
  min?: number;
  max?: number;
}

export type NextCommand = "previewTemplate" | "checkDataset" | "planRun" | "trainTokenizer" | "exportTrainingData";

/** An `index` is a dataset's place among the entries, which the failures follow. */
export interface ReportRequests extends Record<"saveLimit" | "saveRecipe" | "export", (limit: Limit) => void> {
  recompute(): void;
  options(): void;
  chooseTokenizer(): void;
  chooseTrainer(): void;
  browse(rows: { index: number; lengths?: LengthRange; row?: number }): void;
  remedy(request: { index: number; action: Action }): void;
  open(at: Position): void;
  openReport(index: number): void;
  next(command: NextCommand): void;
}
