import { setImmediate as letMessagesIn } from "node:timers/promises";
import type { Control } from "../../contracts/job";
import { characterOfByte } from "../../core/tokenizer/byte-spelling";
import { Merger } from "./merger";
import type { WordCounts } from "./word-table";

export interface BpeSettings {
  vocabSize: number;
  minFrequency: number;
  /** Distinct, in the order of their ids. */
  specialTokens: string[];
}

export interface Bpe {
  /** By id, spelled as in `tokenizer.json`. */
  tokens: string[];
  merges: [string, string][];
  /** For each size of the vocabulary from the first, the tokens that its merges save in the held-out words. */
  heldOutSavings: number[];
}

const MERGES_PER_PAUSE = 256;

/** The special tokens, then every byte in the order of the characters that spell them. */
export function baseVocabulary(specialTokens: string[]): string[] {
  return [...new Set([...specialTokens, ...characterOfByte.toSorted()])];
}

/** Learns the merges that Rust `tokenizers` learns from the same words. */
export async function trainBpe(
  words: WordCounts,
  { vocabSize, minFrequency, specialTokens }: BpeSettings,
  control: Control,
  heldOut?: WordCounts,
): Promise<Bpe> {
  const phase = heldOut ? "Measuring compression" : "Merging pairs";
  const tokens = baseVocabulary(specialTokens);
  const baseIds = new Map(tokens.map((token, id) => [token, id]));
  const idOfByte = Int32Array.from(characterOfByte, (character) => baseIds.get(character) as number);
  control.progress({ phase, done: tokens.length, total: vocabSize, unit: "steps" });
  const mostTokens = Math.min(vocabSize, tokens.length + words.bytes.length);
  const merger = new Merger(words, heldOut, idOfByte, mostTokens, Math.max(minFrequency, 1));
  const merges: [string, string][] = [];
  const heldOutSavings = [0];
  let saved = 0;

  while (tokens.length < vocabSize) {
    const best = merger.takeBest();
    if (!best) break;
    const merge: [string, string] = [tokens[best.left], tokens[best.right]];
    const token = merge[0] + merge[1];
    // No two merges spell the same token, but one may spell a special token, and then takes its id.
    saved += merger.merge(best.pair, baseIds.get(token) ?? tokens.push(token) - 1);
    heldOutSavings[tokens.length - baseIds.size] = saved;
    if (merges.push(merge) % MERGES_PER_PAUSE !== 0) continue;
    control.progress({ phase, done: tokens.length, total: vocabSize, unit: "steps" });
    await letMessagesIn();
    control.signal.throwIfAborted();
  }
  return { tokens, merges, heldOutSavings };
}
