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

export type ToPairsView =
  | { type: "build"; build: PairsBuild }
  | { type: "report-opens" }
  | { type: "review-opens"; filter: PairFilter }
  | { type: "review-failed"; message: string }
  | { type: "page"; page: ReviewPage; canUndo: boolean; announcement: string };

export type FromPairsView =
  | { type: "ready" | "export" | "drop-identical" | "change-options" | "save-recipe" }
  | { type: "open-output"; path: string }
  | { type: "open-position"; at: Position }
  | { type: "review"; filter: PairFilter }
  | { type: "act"; action: ReviewAction };
