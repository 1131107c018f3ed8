// The steps that `train-tokenizer` and `prepare` share.

import type { DataOptions } from "../../contracts/options";
import type { CompressionCurve, TrainingOptions } from "../../contracts/prepare";
import type { ProblemCode } from "../../contracts/problem-codes";
import { formatNumber } from "../../contracts/wording";
import { type PassSetup, workOf } from "../../pass/pass";
import { type Counted, PassRun } from "../../pass/pass-run";
import type { Source } from "../../pass/source";
import type { JobContext } from "../../worker/context";
import type { ChunkWork } from "../../worker/pool";
import type { ReadResults } from "../../worker/sharded";
import { type CountedWords, type CountSetup, countWordsPass } from "./count-words";
import { HOLD_OUT_EVERY, measureCurve } from "./curve";
import type { TrainingPlan } from "./plan";
import { type TokenizerFolder, trainedFolder } from "./tokenizer-files";
import { trainBpe } from "./train";
import { totalsOf, WordTable } from "./word-table";

type Options = DataOptions & TrainingOptions;

export function countingWork(
  source: Source,
  { pattern }: TrainingPlan,
  options: Options,
  { environment }: JobContext,
): ChunkWork<PassSetup<CountSetup>, Counted<number>, CountedWords> {
  const setup = { pattern, holdOut: options.curve, assetsFolder: environment.assetsFolder };
  return workOf(countWordsPass, { sources: [source], setup }, options);
}

export async function learn(
  plan: TrainingPlan,
  read: ReadResults<Counted<number>, CountedWords>,
  options: Options,
  context: JobContext,
): Promise<TokenizerFolder & { rows: PassRun<number> }> {
  const warn = (code: ProblemCode, message: string, fix: string): void =>
    context.warn({ code, severity: "warning", message, fix, at: { file: "" } });
  const [table, heldOut] = [new WordTable(), new WordTable()];
  let numHeldOut = 0;
  const addWords = (final: CountedWords): void => {
    table.add(final.words);
    if (final.heldOut) heldOut.add(final.heldOut);
  };
  const rows = new PassRun(read(addWords), options);
  for await (const { result } of rows) numHeldOut += result;

  let curve: CompressionCurve | undefined;
  if (heldOut.words.ends.length > 0 && table.words.ends.length > 0) {
    curve = await measureCurve(table.words, { words: heldOut.words, numRows: numHeldOut }, plan, context);
  } else if (options.curve) {
    warn("no-curve", "There are too few rows to hold some out for the curve.", `It takes ${HOLD_OUT_EVERY} or more.`);
  }
  table.add(heldOut.words);

  const { words } = table;
  const bpe = await trainBpe(words, plan, context);
  if (bpe.tokens.length < plan.vocabSize) {
    warn(
      "small-corpus",
      `The corpus is too small for a vocabulary of ${formatNumber(plan.vocabSize)}: it gives ${formatNumber(bpe.tokens.length)} tokens.`,
      plan.minFrequency > 1 ? "Train on more text, or lower the minimum frequency." : "Train on more text.",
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
  return { files, summary: { ...summary, training }, rows };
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
