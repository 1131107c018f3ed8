import { basename } from "node:path";
import type { JobInput } from "../../contracts/job";
import { tokenizeJob } from "../../contracts/prepare";
import type { DatasetRef } from "../../contracts/project";
import { formatCount, formatShare } from "../../contracts/wording";
import { besideData, chooseOutput } from "../choose-output";
import { labelOf, tokenizerLabel } from "../datasets/ref";
import { offerNext } from "../notify";
import type { Services } from "../services";
import { choiceSetting, numberSetting, reviewSettings, type Setting, switchSetting } from "./review";
import { warnOfRowsLeftOut } from "./skipped";

type Values = Pick<
  JobInput<typeof tokenizeJob>,
  "maxLength" | "overflow" | "trainOn" | "pack" | "validation" | "seed"
> & {
  suffix: "-tokenized" | ".tokenized.parquet" | ".bin";
};

export async function exportTrainingData(services: Services, ref: DatasetRef): Promise<void> {
  let request: (Omit<Values, "suffix"> & { out: string }) | undefined;
  await services.datasets.use(ref, async (dataset) => {
    const title = `Export ${labelOf(ref)} with ${tokenizerLabel(dataset.tokenizer)}`;
    // After a mapping is chosen this runs again, and the user has answered already.
    if (!request) {
      const { maxLength, overflow = "right", trainOn = "assistant" } = dataset;
      const values: Values = {
        suffix: "-tokenized",
        maxLength,
        overflow,
        trainOn,
        pack: false,
        validation: 0,
        seed: 0,
      };
      const { suffix, ...chosen } = await reviewSettings({ title, action: "Export", values, settings });
      request = {
        ...chosen,
        ...(chosen.maxLength === undefined ? { overflow: undefined } : {}),
        pack: chosen.pack && canPack({ suffix, ...chosen }),
        ...(await chooseOutput({ title, suggested: besideData(ref.data, suffix) })),
      };
    }
    const options = { ...dataset, ...request };
    const result = await services.jobs.run(tokenizeJob, options, { title: `Tokenizing ${labelOf(ref)}` });
    warnOfRowsLeftOut(ref, result);
    const { path, format, num_tokens, num_rows, num_truncated, padding_share } = result;
    const facts = [
      `Wrote ${formatCount(num_tokens, "token")} in ${formatCount(num_rows, "row")} to ${basename(path)}`,
      format === "bin" ? `, as ${result.dtype}.` : `, with ${formatShare(padding_share)} padding.`,
      num_truncated > 0 ? ` Cut ${formatCount(num_truncated, "row")}.` : "",
    ];
    const browse = {
      title: "Browse Rows",
      command: "tokenloom.browseRows",
      args: [{ data: path, tokenizer: dataset.tokenizer }],
    };
    offerNext(facts.join(""), [
      ...(format === "bin" ? [] : [browse]),
      { title: "Save as Recipe", run: () => services.projects.saveRecipe(tokenizeJob, options) },
    ]);
  });
}

const canPack = ({ maxLength, suffix }: Values): boolean => maxLength !== undefined && suffix !== ".bin";

function settings(values: Values): (Setting<Values> | false)[] {
  return [
    choiceSetting(values, "suffix", "Format", [
      { value: "-tokenized", label: "Arrow folder", detail: "For datasets.load_from_disk" },
      { value: ".tokenized.parquet", label: "Parquet", detail: "Smaller; for datasets.load_dataset and the Hub" },
      { value: ".bin", label: "Flat ids", detail: "One run of uint16 or uint32 with no labels, for pretraining" },
    ]),
    numberSetting(values, "maxLength", "Maximum length", {
      prompt: "The longest sequence, in tokens. Packing needs one.",
      least: 1,
      blank: "No limit",
    }),
    values.maxLength !== undefined &&
      choiceSetting(values, "overflow", "Longer rows", [
        { value: "right", label: "Cut the end" },
        { value: "left", label: "Cut the start" },
        { value: "drop", label: "Drop the row" },
        { value: "split", label: "Split into several sequences", detail: "Loses no text; for pretraining" },
      ]),
    canPack(values) && switchSetting(values, "pack", "Packing", "Best fit, with sequence lengths"),
    values.suffix !== ".bin" &&
      choiceSetting(values, "trainOn", "Train on", [
        { value: "assistant", label: "Every assistant turn" },
        { value: "last", label: "The last assistant turn" },
        { value: "all", label: "All tokens" },
      ]),
    choiceSetting(
      values,
      "validation",
      "Validation split",
      [0, 0.001, 0.01, 0.05, 0.1].map((value) => ({
        value,
        label: value ? `${formatShare(value)} of the rows` : "None",
      })),
    ),
    Boolean(values.validation) &&
      numberSetting(values, "seed", "Seed", { prompt: "Decides which rows are set apart.", least: 0 }),
  ];
}
