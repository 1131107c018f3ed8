// The steps that `train-tokenizer` and `prepare` share.
import type { DataOptions } from "../../contracts/options";
import type { CompressionCurve, TrainingOptions } from "../../contracts/prepare";
import { formatNumber } from "../../contracts/wording";
import type { Dataset } from "../../core/datasets/dataset";
import type { RowsRead } from "../../pass/rows-read";
import { columnsRead, type TextSource } from "../../pass/texts";
import type { JobContext } from "../../worker/context";
import type { ChunkWork } from "../../worker/pool";
import type { ReadResults } from "../../worker/split";
import type { CountedChunk, CountedWords, CountSetup } from "./count-words.task";
import { HOLD_OUT_EVERY, measureCurve } from "./curve";
import type { TrainingPlan } from "./plan";
import { type TokenizerFolder, trainedFolder } from "./tokenizer-files";
import { trainBpe } from "./train";
import { totalsOf, WordTable } from "./word-table";

export function countingWork(
  dataset: Dataset,
  source: TextSource,
  { pattern }: TrainingPlan,
  { curve, maxProblems, workers }: DataOptions & TrainingOptions,
): ChunkWork<CountSetup> {
  const setup = { source, pattern, holdOut: curve, maxProblems };
  return { task: "count-words", setup, dataset, phase: "Counting words", workers, columns: columnsRead(source) };
}

export async function learn(
  plan: TrainingPlan,
  read: ReadResults<CountedChunk, CountedWords>,
  { rows, wantsCurve }: { rows: RowsRead; wantsCurve: boolean },
  context: JobContext,
): Promise<TokenizerFolder> {
  const warn = (code: string, message: string, fix: string): void =>
    context.warn({ code, severity: "warning", message, fix, at: { file: "" } });
  const [table, heldOut] = [new WordTable(), new WordTable()];
  let numHeldOut = 0;
  const addWords = (final: CountedWords): void => {
    table.add(final.words);
    if (final.heldOut) heldOut.add(final.heldOut);
  };
  for await (const { result, origin, numRows } of read(addWords)) {
    rows.count(result, origin, result.numUsed, numRows - result.numUsed);
    numHeldOut += result.numHeldOut;
  }
  rows.requireUsable(rows.numUsed);

  let curve: CompressionCurve | undefined;
  if (heldOut.words.ends.length > 0 && table.words.ends.length > 0) {
    curve = await measureCurve(table.words, { words: heldOut.words, numRows: numHeldOut }, plan, context);
  } else if (wantsCurve) {
    warn("no-curve", "There are too few rows to hold some out for the curve.", `It takes ${HOLD_OUT_EVERY} or more.`);
  }
  table.add(heldOut.words);

  const { words } = table;
  const bpe = await trainBpe(words, plan, context);
  if (bpe.tokens.length < plan.vocabSize) {
    warn(
      "small-corpus",
      `The corpus is too small for a vocabulary of ${formatNumber(plan.vocabSize)}: it gives ${formatNumber(bpe.tokens.length)} tokens.`,
      plan.minFrequency > 1 ? "Train on more text, or lower --min-frequency." : "Train on more text.",
    );
  }
  const { files, summary } = trainedFolder(bpe, plan);
  const { numBytes, numWords } = totalsOf(words);
  const training = {
    requested_vocab_size: plan.vocabSize,
    trained_vocab_size: bpe.tokens.length,
    num_merges: bpe.merges.length,
    num_bytes: numBytes,
    num_words: numWords,
    num_distinct_words: words.ends.length,
    curve,
  };
  return { files, summary: { ...summary, training } };
}

/** For the manifest. */
export function optionsUsed(plan: TrainingPlan): Record<string, unknown> {
  return {
    vocab_size: plan.vocabSize,
    min_frequency: plan.minFrequency,
    pattern: plan.pattern,
    special_tokens: plan.specialTokens,
    named_tokens: plan.namedTokens,
    instruct: plan.instruct,
  };
}
