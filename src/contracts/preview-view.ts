import type { Preview } from "./preview";

export interface PreviewColumn {
  tokenizer: string;
  /** The template's file name, where it is not the tokenizer's own. */
  template?: string;
  preview: Preview;
}

export interface PreviewState {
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
  /** Rows beside the cursor come ahead of time. The view keeps this one, and of the others only `lines`. */
  | { type: "keep"; line: number; columns: PreviewColumn[]; lines: number[] }
  /** With `keptLine`, the columns are those kept for that line. */
  | { type: "state"; state: PreviewState; keptLine?: number }
  | { type: "busy" };

/** Each of these is about one column. */
export type ColumnAction = "tokenizer" | "template" | "templateLine";
export type PreviewAction = "compare" | "stopComparing" | "row" | "settings" | "mapping";

export interface PreviewRequests
  extends Record<ColumnAction, (column: number) => void>,
    Record<PreviewAction, () => void> {
  generationPrompt(on: boolean): void;
}
