import { InputError, setOption } from "../../contracts/errors";
import type { collateJob } from "../../contracts/pairs";
import { formatCount } from "../../contracts/wording";
import { createTokenizer } from "../../core/tokenizer/load";
import { loadTokenizer, noteIfBuiltIn } from "../../model/load-tokenizer";
import { openInput } from "../../pass/input";
import { comparisonsIn, nonEmptySampleOf } from "../../pass/open-comparisons";
import { runPass } from "../../pass/pass";
import type { JobHandler } from "../../worker/context";
import { openBatchSink } from "./batch-sink";
import { paddingOf, planCollation, type Sequence } from "./collator";
import { collatePass, linesOf } from "./encode-block";

export const run: JobHandler<typeof collateJob> = async (options, context) => {
  const { batchSize, dropIdenticalAfterCut } = options;
  const at = { file: options.data };
  const dataset = await openInput(options, context);
  const source = comparisonsIn(await nonEmptySampleOf(dataset, options.data), options);
  if (source.name !== "preference" && source.name !== "grouped") {
    const fix = "Make pairs of them first.";
    const action = { kind: "run-job", job: "pairs" } as const;
    throw new InputError({ code: "wrong-shape", message: "The rows are not preference pairs.", fix, action, at });
  }
  const tokenizer = await loadTokenizer(options.tokenizer, context);
  noteIfBuiltIn(tokenizer, context);
  const plan = planCollation(await createTokenizer(tokenizer), options);
  const sink = await openBatchSink(options, plan, context);

  const counts = {
    num_batches: 0,
    num_pairs: 0,
    num_tokens: 0,
    num_padding_tokens: 0,
    num_cut: 0,
    num_identical_after_cut: 0,
  };
  let lines: Sequence[][] = [];
  const flush = async (): Promise<void> => {
    const sequences = lines.flat();
    lines = [];
    counts.num_batches++;
    counts.num_pairs += sequences.length / 2;
    for (const { before, after } of paddingOf(plan, sequences)) counts.num_padding_tokens += before + after;
    await sink.add(sequences);
  };
  const setup = { tokenizer, plan, dropIdenticalAfterCut };
  const rows = runPass(collatePass, { sources: [{ dataset, reading: source }], setup }, options, context);
  for await (const { result } of rows) {
    counts.num_tokens += result.ids.length;
    counts.num_cut += result.numCut;
    counts.num_identical_after_cut += result.numIdenticalAfterCut;
    for (const line of linesOf(result)) if (lines.push(line) === batchSize) await flush();
  }
  if (lines.length > 0) await flush();

  const identical = `Cut to ${plan.maxLength} tokens, the two sides are the same in ${formatCount(counts.num_identical_after_cut, "pair")}`;
  if (counts.num_pairs === 0)
    throw new InputError({
      code: "no-pairs",
      message: `${identical}, and no other is left.`,
      fix: "Raise the maximum length.",
      action: setOption("maxLength"),
      at,
    });
  await sink.close();
  // With --json the result is not printed, and none of this may go unsaid.
  rows.warn(context);
  if (counts.num_identical_after_cut > 0) {
    const advice = dropIdenticalAfterCut
      ? { severity: "info" as const, message: `${identical}, now dropped.` }
      : {
          severity: "warning" as const,
          message: `${identical}.`,
          fix: "Raise the maximum length, or drop these pairs.",
          action: setOption("dropIdenticalAfterCut", true),
        };
    context.warn({ code: "identical-after-cut", ...advice, at });
  }
  return {
    format_version: 1,
    tokenizer: tokenizer.info,
    ...counts,
    num_skipped: rows.numSkipped,
    problems: rows.problems,
  };
};
