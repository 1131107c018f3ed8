import type { JobResult } from "./job";
import type { compareJob, SavedTokenizer } from "./prepare";
import type { Preview } from "./preview";

/** What a tokenizer's view keeps across a reload. No tokenizer is the built-in one. */
export interface TokenizerViewState {
  tokenizer?: string;
  text?: string;
}

export interface TokenizerEvent {
  tokenizer?: string;
  title: string;
  saved?: SavedTokenizer;
  canRetrain: boolean;
  /** Grows when the tokenizer's files change. */
  version: number;
}

export interface TokenizerRequests {
  encode(text: string): Preview;
  retrain(vocabSize?: number): void;
  compare(): void;
  /** The tokenizer cannot be loaded, so another is chosen. */
  takeAction(): void;
}

/** All that a comparison shows, which it also keeps across a reload. */
export interface Comparison {
  title: string;
  dataset: { data: string; config?: string; split?: string };
  /** In the order of the result. No source is the built-in tokenizer. */
  tokenizers: { label: string; source?: string }[];
  result: JobResult<typeof compareJob>;
}

export interface ComparisonRequests {
  playground(index: number): void;
  choose(): void;
  skipped(): void;
}
