import { basename } from "node:path";
import * as z from "zod";
import type { JobInput } from "../../contracts/job";
import { tokenizeJob } from "../../contracts/prepare";
import type { DatasetRef } from "../../contracts/project";
import { formatCount, formatShare } from "../../contracts/wording";
import { besideData, endingIn } from "../choose-output";
import type { DatasetOptions } from "../datasets/datasets";
import { labelOf, modelLabel } from "../datasets/ref";
import { offerNext } from "../notify";
import { runWithOptions } from "../options/list";
import type { Services } from "../services";
import { warnOfRowsLeftOut } from "../skipped-rows";

/** The job takes the format from the output's name. */
const format = z.enum(["saved", "parquet", "jsonl", "bin"]).default("saved").describe("What your trainer reads.");

export type ExportInput = JobInput<typeof tokenizeJob> &
  Omit<DatasetOptions, "overflow"> & { format?: z.infer<typeof format> };

function faultOfFolder(path: string): string | undefined {
  return /\.(parquet|arrow|jsonl|bin)$/i.test(path) ? "You chose a folder, and this is a file's name." : undefined;
}

export function exportTrainingData(services: Services, ref: DatasetRef, preset?: Partial<ExportInput>): Promise<void> {
  return runWithOptions<typeof tokenizeJob, ExportInput>(services, {
    job: tokenizeJob,
    title: `Export ${labelOf(ref)}`,
    start: "Export",
    dataset: ref,
    needsModel: true,
    extra: { format },
    preset,
    first: ["tokenizer", "trainer", "format", "maxLength", "overflow", "pack", "trainOn", "validation"],
    custom: {
      pack: {
        show: ({ pack }) => (pack ? "Best fit, with sequence lengths" : "Off"),
        ask: async ({ pack, maxLength }, ask) => ({
          pack: !pack,
          ...(pack || maxLength ? {} : await ask("maxLength")),
        }),
      },
      validation: { show: ({ validation }) => (validation ? `${formatShare(validation)} of the rows` : "None") },
    },
    output({ format = "saved", out }) {
      const faultOf = format === "saved" ? faultOfFolder : endingIn(`.${format}`);
      const usual = besideData(ref.data, format === "saved" ? "-tokenized" : `.tokenized.${format}`);
      return { suggested: out && !faultOf(out) ? out : usual, faultOf };
    },
    run: (options) => run(services, ref, options),
  });
}

async function run({ datasets, jobs, projects }: Services, ref: DatasetRef, options: ExportInput): Promise<void> {
  const result = await jobs.run(tokenizeJob, options, { title: `Tokenizing ${labelOf(ref)}` });
  warnOfRowsLeftOut(ref, result);
  const { path, format, num_tokens, num_rows, num_truncated, padding_share, tokenizer, splits } = result;
  for (const data of new Set([path, splits.train.path, splits.validation?.path ?? path]))
    await datasets.update({ data }, { tokenizer: tokenizer.built_in ? null : options.tokenizer });
  const facts = [
    `Wrote ${formatCount(num_tokens, "token")} in ${formatCount(num_rows, "row")} to ${basename(path)} (${modelLabel(options)})`,
    format === "bin" ? `, as ${result.dtype}.` : `, with ${formatShare(padding_share)} padding.`,
    num_truncated > 0 ? ` Cut ${formatCount(num_truncated, "row")}.` : "",
  ];
  const browse = { title: "Browse Rows", command: "tokenloom.browseRows", args: [{ data: path, mode: "tokens" }] };
  offerNext(facts.join(""), [
    ...(format === "bin" ? [] : [browse]),
    { title: "Save as Recipe", run: () => projects.saveRecipe(tokenizeJob, options) },
  ]);
}
