import type { describeJob } from "../../contracts/datasets";
import { unlessBadInput } from "../../contracts/errors";
import type { SourceName } from "../../contracts/pair-reasons";
import { detectSource } from "../../core/comparisons/source";
import type { Dataset } from "../../core/datasets/dataset";
import { openInput } from "../../pass/input";
import { countRows } from "../../pass/row-selection";
import { sampleOf, sourceOrProblem } from "../../pass/source";
import type { JobHandler } from "../../worker/context";

const CHEAP_COUNT_IN_BYTES = 32 << 20;

export const run: JobHandler<typeof describeJob> = async (options, context) => {
  const dataset = await openInput(options, context);
  const { format, files, sizeInBytes } = dataset;
  const { source, problem } = await sourceOrProblem(dataset, options);
  const isCheap = files.every(({ path }) => path) && (sizeInBytes ?? Infinity) <= CHEAP_COUNT_IN_BYTES;
  return {
    format,
    shape: source?.reading.name ?? null,
    problem,
    comparisons: source ? undefined : await comparisonsOf(dataset),
    num_rows: dataset.numRows ?? (options.count || isCheap ? await countRows(dataset, Infinity, context) : null),
    num_files: files.length,
    size: sizeInBytes ?? null,
  };
};

async function comparisonsOf(dataset: Dataset): Promise<SourceName | undefined> {
  try {
    return detectSource(await sampleOf(dataset)).name;
  } catch (error) {
    return unlessBadInput(error);
  }
}
