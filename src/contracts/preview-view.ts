import type { Preview } from "./preview";
import type { Action } from "./problem";

export interface PreviewColumn {
  tokenizer: string;
  /** The template's file name, where it is not the tokenizer's own. */
  template?: string;
  preview: Preview;
}

/** What a preview showed, to show it again after a reload. */
export interface SavedSubject {
  file?: string;
  index?: number;
  sample?: string;
  template?: string;
}

export interface PreviewViewState {
  showIds: boolean;
  subject?: SavedSubject;
}

export interface PreviewState {
  subject: SavedSubject;
  /** `chat.jsonl:12`. */
  title: string;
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
export type ColumnAction = "tokenizer" | "template" | "templateLine";
export type PreviewAction = "compare" | "stopComparing" | "row" | "settings";

export interface PreviewRequests
  extends Record<ColumnAction, (column: number) => void>,
    Record<PreviewAction, () => void> {
  generationPrompt(on: boolean): void;
  takeAction(action: Action): void;
}
