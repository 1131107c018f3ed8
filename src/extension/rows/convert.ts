import { convertJob, describeJob } from "../../contracts/datasets";
import type { JobInput } from "../../contracts/job";
import { formatCount } from "../../contracts/wording";
import { besideData, endingIn } from "../choose-output";
import { type DatasetTarget, labelOf } from "../datasets/ref";
import { offerNext } from "../notify";
import { runWithOptions } from "../options/list";
import type { Services } from "../services";
import { warnOfRowsLeftOut } from "../skipped-rows";

export type ConvertInput = JobInput<typeof convertJob>;

export async function convertDataset(
  services: Services,
  target: DatasetTarget,
  preset?: Partial<ConvertInput>,
): Promise<void> {
  const { datasets, jobs, projects } = services;
  const ref = await datasets.resolve(target);
  const request = { title: `Reading ${labelOf(ref)}`, quiet: true };
  const { shape } = await jobs.run(describeJob, await datasets.options(ref), request);
  await runWithOptions(services, {
    job: convertJob,
    title: `Convert ${labelOf(ref)}`,
    start: "Convert",
    dataset: ref,
    defaults: { to: shape === "text" || shape === "tokenized" ? "same" : "messages", format: "jsonl" },
    preset,
    first: ({ to }) => [
      "to",
      "format",
      ...(to === "same" ? [] : (["parseToolArguments", "foldSystem", "plainContent"] as const)),
    ],
    output: ({ to, format, out }) => {
      const faultOf =
        format && (format === "parquet" ? endingIn(".parquet") : endingIn(".jsonl", ".ndjson", ".json", ".gz"));
      const usual = besideData(ref.data, `.${to === "same" ? "converted" : to}.${format ?? "jsonl"}`);
      return { suggested: out && !faultOf?.(out) ? out : usual, faultOf };
    },
    async run(options) {
      const result = await jobs.run(convertJob, options, { title: `Converting ${labelOf(ref)}` });
      const written = { data: options.out };
      await datasets.carry(ref, written, { keepsMap: options.to === "same" });
      warnOfRowsLeftOut(ref, result);
      offerNext(`Wrote ${formatCount(result.num_rows, "row")} to ${labelOf(written)}.`, [
        { title: "Browse Rows", command: "tokenloom.browseRows", args: [written] },
        { title: "Statistics", command: "tokenloom.computeStatistics", args: [written] },
        { title: "Save as Recipe", run: () => projects.saveRecipe(convertJob, options, "convert") },
      ]);
    },
  });
}
