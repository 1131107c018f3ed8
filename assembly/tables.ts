// Where the shared tables are. src/core/tokenizer/fast/tables.ts builds them and describes each.

export const enum Pattern { Gpt2, Llama3, O200k, DeepSeek, DigitsThenGpt2, Falcon, Bloom, SentencePiece, Bert }

/** How a tokenizer departs from its pattern: see `RULES` in src/core/tokenizer/fast/splitters.ts. */
export const enum Rule { SingleDigits = 1, NoContractions = 2, NoLongS = 4, NoTrailingNewlines = 8, NoSpaceBeforeNumbers = 16 }

/** When a space goes before text: see `prefixes` in src/core/tokenizer/fast/wasm.ts. */
export const enum Prefix { Never, WholeText, EverySection, UnlessSpaced, FirstUnlessSpaced }

export let pattern: i32 = Pattern.Gpt2;
export let rules: i32 = 0;
export let classes: usize = 0;
export let byteIds: usize = 0;
export let joins: usize = 0;
export let joinFilter: usize = 0;
export let tokenUnits: usize = 0;

export function useSplitter(kind: i32, itsRules: i32, classesAt: usize): void {
  pattern = kind;
  rules = itsRules;
  classes = classesAt;
}

export function useTables(byteIdsAt: usize, joinsAt: usize, joinFilterAt: usize, tokenUnitsAt: usize): void {
  byteIds = byteIdsAt;
  joins = joinsAt;
  joinFilter = joinFilterAt;
  tokenUnits = tokenUnitsAt;
}
