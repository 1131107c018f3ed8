// The library's collator. Its users may lack Node's types, so these stand apart from the tokenizer's.

export interface CollatorOptions {
  /** By default the tokenizer's `model_max_length`, and no limit if it has none. */
  maxLength?: number;
  /** `longest` by default. */
  padding?: "longest" | "max_length" | "none";
  padToMultipleOf?: number;
  /** By default the tokenizer's. */
  padToken?: string;
  paddingSide?: "left" | "right";
  dropTokenType?: boolean;
}

export interface PromptPairs {
  prompt: string;
  pairs: readonly (readonly [chosen: string, rejected: string])[];
}

/** Two rows for each pair: (prompt, chosen), then (prompt, rejected). */
export interface PairBatch {
  input_ids: number[][];
  attention_mask: number[][];
  token_type_ids?: number[][];
}
