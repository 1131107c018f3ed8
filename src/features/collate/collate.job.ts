import { InputError } from "../../contracts/errors";
import type { collateJob } from "../../contracts/pairs";
import { formatCount } from "../../contracts/wording";
import { createTokenizer } from "../../core/tokenizer/load";
import { resolveTokenizer } from "../../model/tokenizer-source";
import { openInput } from "../../pass/input";
import { nonEmptySampleOf, sourceOf } from "../../pass/open-comparisons";
import { SkippedRows } from "../../pass/skipped";
import type { JobHandler } from "../../worker/context";
import { mapChunks } from "../../worker/pool";
import { openBatchSink } from "./batch-sink";
import type { CollateSetup } from "./collate.task";
import { paddingOf, planCollation, type Sequence } from "./collator";
import { type EncodedBlock, linesOf } from "./encode-block";

const NUM_WARNINGS = 10;

export const run: JobHandler<typeof collateJob> = async (options, context) => {
  const { batchSize, dropIdenticalAfterCut, maxProblems, workers } = options;
  const at = { file: options.data };
  const dataset = await openInput(options, context);
  const source = sourceOf(await nonEmptySampleOf(dataset, options.data), options);
  if (source.name !== "preference" && source.name !== "grouped") {
    const fix = "Make pairs of them first, with tokenloom pairs.";
    throw new InputError({ code: "wrong-shape", message: "The rows are not preference pairs.", fix, at });
  }
  const tokenizer = await resolveTokenizer(options.tokenizer, context);
  for (const warning of tokenizer.warnings) context.warn(warning);
  if (tokenizer.info.built_in) {
    const message = `No --tokenizer was given, so the ids are those of ${tokenizer.info.name}.`;
    context.warn({ code: "built-in-tokenizer", severity: "info", message, at: { file: "" } });
  }
  const plan = planCollation(await createTokenizer(tokenizer), options);
  const sink = await openBatchSink(options, plan, context);

  const counts = {
    num_batches: 0,
    num_pairs: 0,
    num_tokens: 0,
    num_padding_tokens: 0,
    num_cut: 0,
    num_identical_after_cut: 0,
    num_skipped: 0,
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
  const log = new SkippedRows(options);
  const setup = { tokenizer, source, plan, dropIdenticalAfterCut, maxProblems };
  const work = { task: "collate", setup, dataset, phase: "Collating", workers };
  for await (const { result, origin } of mapChunks<CollateSetup, EncodedBlock>(work, context)) {
    log.absorb(result.tally, origin);
    counts.num_tokens += result.ids.length;
    counts.num_cut += result.numCut;
    counts.num_identical_after_cut += result.numIdenticalAfterCut;
    counts.num_skipped += result.numSkipped;
    for (const line of linesOf(result)) if (lines.push(line) === batchSize) await flush();
  }
  if (lines.length > 0) await flush();
  log.requireUsable(counts.num_pairs + counts.num_identical_after_cut);

  const identical = `Cut to ${plan.maxLength} tokens, the two sides are the same in ${formatCount(counts.num_identical_after_cut, "pair")}`;
  if (counts.num_pairs === 0)
    throw new InputError({
      code: "no-pairs",
      message: `${identical}, and no other is left.`,
      fix: "Raise --max-length.",
      at,
    });
  await sink.close();
  // With --json the result is not printed, and none of this may go unsaid.
  for (const problem of log.problems.slice(0, NUM_WARNINGS)) context.warn(problem);
  if (counts.num_skipped > 0) {
    context.warn({
      code: "rows-skipped",
      severity: "warning",
      message: `Skipped ${formatCount(counts.num_skipped, "row")}.`,
      at,
    });
  }
  if (counts.num_identical_after_cut > 0) {
    const advice = dropIdenticalAfterCut
      ? { severity: "info" as const, message: `${identical}, now dropped.` }
      : {
          severity: "warning" as const,
          message: `${identical}.`,
          fix: "Raise --max-length, or pass --drop-identical-after-cut.",
        };
    context.warn({ code: "identical-after-cut", ...advice, at });
  }
  return { format_version: 1, tokenizer: tokenizer.info, ...counts, problems: log.problems };
};
