// Reads the prompts of the evaluation sets that rows must not hold.
import { stat } from "node:fs/promises";
import type { CheckResult, ScanOptions } from "../contracts/check";
import { InputError, withoutSecrets } from "../contracts/errors";
import type { Problem } from "../contracts/problem";
import { formatCount } from "../contracts/wording";
import { promptReader } from "../core/checks/evaluation";
import { type EvaluationIndex, indexPrompts } from "../core/checks/overlap-finder";
import type { Dataset } from "../core/datasets/dataset";
import type { JobContext } from "../worker/context";
import type { ChunkRows } from "./chunk-rows";
import { openInput } from "./input";
import { runPassHere } from "./pass";
import { sampleOf } from "./source";

type Sets = NonNullable<CheckResult["against"]>;

const HELD_OUT_SPLITS = ["test", "validation"];
const OPTION_NAMES: Record<string, string> = { split: "againstSplit", config: "againstConfig" };

export async function indexEvaluationSets(
  options: ScanOptions,
  job: JobContext,
): Promise<{ index: EvaluationIndex; sets: Sets } | undefined> {
  if (options.against.length === 0) return undefined;
  const context = { ...job, warn: (problem: Problem) => job.warn(ofEvaluationSet(problem)) };
  const prompts: Parameters<typeof indexPrompts>[0] = [];
  const sets: Sets = [];
  for (const data of options.against) {
    const splits = await openSplits(data, options, context).catch((error) => {
      throw error instanceof InputError ? new InputError(ofEvaluationSet(error.problem)) : error;
    });
    for (const { dataset, split } of splits) {
      const file = withoutSecrets(dataset.files.length === 1 ? dataset.files[0].name : data);
      const promptOf = promptReader(await sampleOf(dataset), file, options.againstField);
      const textsOf = ({ block }: ChunkRows<undefined>): (string | undefined)[] =>
        Array.from({ length: block.numRows }, (_, index) => {
          const { value } = block.row(index);
          return value === undefined ? undefined : promptOf(value);
        });
      const numBefore = prompts.length;
      const rows = runPassHere(textsOf, { source: { dataset, reading: undefined } }, { data, maxProblems: 1 }, context);
      for await (const { result, origin } of rows) {
        for (const [index, text] of result.entries())
          if (text !== undefined) prompts.push({ text, file, row: origin.rowsBefore + index + 1 });
        context.progress({
          phase: "Reading the evaluation set",
          done: rows.numSeen,
          total: dataset.numRows,
          unit: "rows",
        });
      }
      sets.push({ data: withoutSecrets(data), split, num_prompts: prompts.length - numBefore });
      const numMissing = rows.numSeen - (prompts.length - numBefore);
      const message = `No prompt could be read from ${formatCount(numMissing, "row")} of the evaluation set.`;
      if (numMissing > 0) context.warn({ code: "invalid-row", severity: "warning", message, at: { file } });
    }
  }
  return { index: indexPrompts(prompts, options.overlapNgram, options.overlapThreshold), sets };
}

/** Unless a split is named, a dataset that has splits gives its held-out ones. */
async function openSplits(
  data: string,
  { againstConfig: config, againstSplit }: ScanOptions,
  context: JobContext,
): Promise<{ dataset: Dataset; split?: string }[]> {
  const hasSplits = /^hf:/i.test(data) || (await stat(data).catch(() => undefined))?.isDirectory();
  const found: { dataset: Dataset; split: string }[] = [];
  for (const split of hasSplits && againstSplit === undefined ? HELD_OUT_SPLITS : []) {
    try {
      const dataset = await openInput({ data, config, split }, context);
      if (dataset.files[0].name !== found[0]?.dataset.files[0].name) found.push({ dataset, split });
    } catch (error) {
      if (!(error instanceof InputError && error.problem.code === "unknown-split")) throw error;
    }
  }
  if (found.length > 0) return found;
  return [{ dataset: await openInput({ data, config, split: againstSplit }, context), split: againstSplit }];
}

/** An evaluation set's split and config have options of their own. */
function ofEvaluationSet(problem: Problem): Problem {
  const { action } = problem;
  if (action?.kind !== "set-option") return problem;
  return { ...problem, action: { ...action, option: OPTION_NAMES[action.option] ?? action.option } };
}
