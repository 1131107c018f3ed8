import type { JobResult } from "./job";
import type { compareJob, SavedTokenizer } from "./prepare";
import type { Preview } from "./preview";

/** What a tokenizer's view keeps across a reload. No tokenizer is the built-in one. */
export interface TokenizerViewState {
  tokenizer?: string;
  text?: string;
}

export type ToTokenizerView =
  | { type: "tokenizer"; tokenizer?: string; title: string; saved?: SavedTokenizer; canRetrain: boolean }
  | { type: "tokens"; text: string; preview: Preview };

export type FromTokenizerView =
  { type: "ready" } | { type: "encode"; text: string } | { type: "retrain"; vocabSize: number } | { type: "compare" };

/** All that a comparison shows, which it also keeps across a reload. */
export interface Comparison {
  title: string;
  dataset: { data: string; config?: string; split?: string };
  /** In the order of the result. No source is the built-in tokenizer. */
  tokenizers: { label: string; source?: string }[];
  result: JobResult<typeof compareJob>;
}

export type ToComparison = { type: "comparison"; comparison: Comparison };

export type FromComparison =
  { type: "ready" } | { type: "playground"; index: number } | { type: "choose" } | { type: "skipped" };
