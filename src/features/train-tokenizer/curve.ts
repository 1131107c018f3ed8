import type { Control } from "../../contracts/job";
import type { CompressionCurve } from "../../contracts/prepare";
import { type BpeSettings, trainBpe } from "./train";
import { totalsOf, type WordCounts } from "./word-table";

/** One row in this many is held out. */
export const HOLD_OUT_EVERY = 20;
/** The curve goes past the size asked for, to show what a larger vocabulary would gain. */
const SIZE_FACTOR = 4;
const ROUND_SIZES = [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 80, 96, 128, 160, 192, 256, 384, 512];

/**
 * Trains a second time, without the held-out rows, so that the saved tokenizer still learns from every row.
 * A smaller vocabulary is the start of a larger one, so that one run measures every size.
 */
export async function measureCurve(
  words: WordCounts,
  heldOut: { words: WordCounts; numRows: number },
  settings: BpeSettings,
  control: Control,
): Promise<CompressionCurve> {
  const vocabSize = SIZE_FACTOR * settings.vocabSize;
  const { tokens, heldOutSavings } = await trainBpe(words, { ...settings, vocabSize }, control, heldOut.words);
  const smallest = tokens.length - heldOutSavings.length + 1;
  const sizes = new Set([smallest, 500, ...ROUND_SIZES.map((size) => 1000 * size), settings.vocabSize, tokens.length]);
  const { numBytes } = totalsOf(heldOut.words);
  const points = [...sizes]
    .filter((size) => size >= smallest && size <= tokens.length)
    .sort((a, b) => a - b)
    .map((size) => {
      const numTokens = numBytes - heldOutSavings[size - smallest];
      return { vocab_size: size, num_tokens: numTokens, bytes_per_token: numBytes / numTokens };
    });
  return { num_held_out_rows: heldOut.numRows, num_held_out_bytes: numBytes, points };
}
