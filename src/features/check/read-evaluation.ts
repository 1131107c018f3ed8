import type { ScanOptions } from "../../contracts/check";
import { InputError, withoutSecrets } from "../../contracts/errors";
import { formatCount } from "../../contracts/wording";
import { promptReader } from "../../core/checks/evaluation";
import { type EvaluationIndex, indexPrompts } from "../../core/checks/overlap-finder";
import { readChunk } from "../../core/datasets/read-chunk";
import { openInput } from "../../pass/input";
import type { JobContext } from "../../worker/context";

export async function indexEvaluationSets(
  options: ScanOptions,
  context: JobContext,
): Promise<EvaluationIndex | undefined> {
  if (options.against.length === 0) return undefined;
  const prompts: Parameters<typeof indexPrompts>[0] = [];
  for (const data of options.against) {
    const dataset = await openInput({ data, config: options.againstConfig, split: options.againstSplit }, context);
    const rows = await dataset.sample();
    const sample = rows.flatMap((row) => (row.problem ? [] : [row.value]));
    const broken = rows[0]?.problem;
    if (sample.length === 0 && broken) throw new InputError(broken);
    const promptOf = promptReader(sample, data, options.againstField);
    const file = withoutSecrets(data);
    let [row, numMissing] = [0, 0];
    for await (const chunk of dataset.chunks()) {
      const block = await readChunk(chunk);
      for (let index = 0; index < block.numRows; index++) {
        const { value } = block.row(index);
        const text = value === undefined ? undefined : promptOf(value);
        row++;
        if (text === undefined) numMissing++;
        else prompts.push({ text, file, row });
      }
      context.signal.throwIfAborted();
      context.progress({ phase: "Reading the evaluation set", done: row, total: dataset.numRows, unit: "rows" });
    }
    if (numMissing === 0) continue;
    const message = `No prompt could be read from ${formatCount(numMissing, "row")} of the evaluation set.`;
    context.warn({ code: "invalid-row", severity: "warning", message, at: { file } });
  }
  return indexPrompts(prompts, options.overlapNgram, options.overlapThreshold);
}
