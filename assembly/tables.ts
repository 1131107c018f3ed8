// Where the shared tables are. src/core/tokenizer/fast/tables.ts builds them and describes each.

export const enum Pattern { None, Gpt2, Llama3, Qwen, O200k, DeepSeek, DigitsThenGpt2, SentencePiece }

/** When a space goes before text: see `prefixes` in src/core/tokenizer/fast/wasm.ts. */
export const enum Prefix { Never, WholeText, EverySection, UnlessSpaced, FirstUnlessSpaced }

export let pattern: i32 = Pattern.None;
export let classes: usize = 0;
export let byteIds: usize = 0;
export let joins: usize = 0;
export let joinFilter: usize = 0;
export let tokenUnits: usize = 0;

export function useSplitter(kind: i32, classesAt: usize): void {
  pattern = kind;
  classes = classesAt;
}

export function useTables(byteIdsAt: usize, joinsAt: usize, joinFilterAt: usize, tokenUnitsAt: usize): void {
  byteIds = byteIdsAt;
  joins = joinsAt;
  joinFilter = joinFilterAt;
  tokenUnits = tokenUnitsAt;
}
