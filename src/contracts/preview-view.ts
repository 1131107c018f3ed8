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

export type ToPreview =
  /** Rows beside the cursor come ahead of time. The view keeps this one, and of the others only `lines`. */
  | { type: "keep"; line: number; columns: PreviewColumn[]; lines: number[] }
  /** With `keptLine`, the columns are those kept for that line. */
  | { type: "state"; state: PreviewState; keptLine?: number }
  | { type: "busy" };

export type PreviewAction =
  "tokenizer" | "template" | "compare" | "stop-comparing" | "row" | "settings" | "mapping" | "template-line";

export type FromPreview =
  | { type: "ready" }
  | { type: "action"; action: PreviewAction; column?: number }
  | { type: "generation-prompt"; on: boolean };
