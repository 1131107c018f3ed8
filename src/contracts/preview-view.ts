import type { Preview } from "./preview";
import type { Action } from "./problem";

export interface PreviewColumn {
  tokenizer: string;
  /** The template's file name, where it is not the tokenizer's own. */
  template?: string;
  /** Whether a trainer was asked for. A preview that failed does not name it. */
  hasTrainer: boolean;
  /** The line of the trainer's config that the problem is about. */
  configLine?: number;
  preview: Preview;
}

/** What a preview showed, to show it again after a reload. */
export interface SavedSubject {
  file?: string;
  index?: number;
  sample?: string;
  template?: string;
  /** With it, `index` is the row's place in that dataset of the config. */
  config?: string;
  dataset?: string;
}

/** Of a row that a trainer's config leads to. */
export interface RowPlace {
  dataset: string;
  number: number;
  isLast: boolean;
}

export interface PreviewViewState {
  showIds: boolean;
  subject?: SavedSubject;
}

export interface PreviewState {
  subject: SavedSubject;
  /** `chat.jsonl:12`. */
  title: string;
  place?: RowPlace;
  /** Whether the row stays fixed while a template is edited. */
  isEditingTemplate: boolean;
  generationPrompt: boolean;
  trainOn: "assistant" | "last" | "all";
  maxLength?: number;
  /** One, or two to compare. None on a line with no row. */
  columns: PreviewColumn[];
}

export type PreviewEvent =
  /** Rows beside the cursor come ahead of time. The view keeps this one, and of the others only `indexes`. */
  | { type: "keep"; index: number; columns: PreviewColumn[]; indexes: number[] }
  /** With `keptIndex`, the columns are those kept for that row. */
  | { type: "state"; state: PreviewState; keptIndex?: number }
  | { type: "busy" };

/** Each of these is about one column. */
export type ColumnAction = "tokenizer" | "template" | "trainer" | "templateLine" | "configLine";
export type PreviewAction = "compare" | "stopComparing" | "row" | "dataset" | "settings";

export interface PreviewRequests
  extends Record<ColumnAction, (column: number) => void>,
    Record<PreviewAction, () => void> {
  /** Goes that many rows on in a config's dataset. */
  step(count: number): void;
  generationPrompt(on: boolean): void;
  takeAction(action: Action): void;
}
