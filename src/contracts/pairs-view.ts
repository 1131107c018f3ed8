// The messages of the view that reports on a build of pairs and reviews it.
import type { Decision, PairFilter, PairsInput, PairsReport, ReviewPage } from "./pairs";
import type { Position } from "./problem";
import type { DatasetRef } from "./project";

/** A finished build. The view keeps it, to come back after a reload of the window. */
export interface PairsBuild {
  label: string;
  dataset: DatasetRef;
  options: PairsInput;
  report: PairsReport;
  /** Whether decisions were made since the output was written. */
  isStale: boolean;
}

export type ReviewAction = Decision | "clear" | "undo" | "previous" | "next" | "first" | "last" | { goTo: number };

export type PairsEvent =
  | { type: "build"; build: PairsBuild }
  | { type: "report-opens" }
  | { type: "review-opens"; filter: PairFilter }
  | { type: "review-failed"; message: string }
  | { type: "page"; page: ReviewPage; isFinished: boolean; canUndo: boolean; announcement: string };

export interface PairsRequests extends Record<"export" | "dropIdentical" | "changeOptions" | "saveRecipe", () => void> {
  openOutput(path: string): void;
  openPosition(at: Position): void;
  review(filter: PairFilter): void;
  act(action: ReviewAction): void;
}
