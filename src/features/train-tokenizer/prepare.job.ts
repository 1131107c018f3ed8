import { join } from "node:path";
import { refuseOption, setOption } from "../../contracts/errors";
import type { JobOptions } from "../../contracts/job";
import type { prepareJob } from "../../contracts/prepare";
import { formatCount, formatNumber } from "../../contracts/wording";
import { openDataset } from "../../core/datasets/open";
import { SAVED_DATA_FILE } from "../../core/datasets/write";
import { fileSource } from "../../io/local";
import { openInput } from "../../pass/input";
import { describeInputs, MANIFEST_NAME, savedDatasetFiles, writeManifest } from "../../pass/manifest";
import { sourceOf } from "../../pass/source";
import { textColumnIn } from "../../pass/texts";
import type { JobContext, JobHandler } from "../../worker/context";
import { mapChunks } from "../../worker/pool";
import { planTraining, type TrainingPlan } from "./plan";
import { sampleAt, saveSlice } from "./slice";
import { LOADED_WITH_TOKENIZER, type TokenizerFolder, trainedFileNames, writeFolder } from "./tokenizer-files";
import { countingWork, learn, optionsUsed } from "./training";

const DATASET = "prepared_dataset";
const TOKENIZER = "prepared_tokenizer";

export const run: JobHandler<typeof prepareJob> = async (options, context) => {
  const { out, data, shardIndex, shardSize } = options;
  if (shardIndex > 0 && shardSize === undefined)
    refuseOption("A shard index needs a shard size.", undefined, setOption("shardSize"));
  const origin =
    options.tokenizer === undefined
      ? { plan: planTraining(options) }
      : await (await import("./existing")).useExisting(options.tokenizer, options, context);
  const dataset = await openInput(options, context);
  const start = shardIndex * (shardSize ?? 0);
  const source = sourceOf(dataset, textColumnIn(await sampleAt(dataset, start), options));
  const inTokenizer = (name: string): string => `${TOKENIZER}/${name}`;
  const tokenizerFiles = "plan" in origin ? trainedFileNames(origin.plan) : Object.keys(origin.folder.files);
  const contents = {
    job: "prepare",
    files: [...savedDatasetFiles(`${DATASET}/`), ...tokenizerFiles.map(inTokenizer), MANIFEST_NAME],
    loadedWith: LOADED_WITH_TOKENIZER.map(inTokenizer),
    isShared: true,
  };
  const [staged] = await context.declareOutputs([{ path: out, folder: contents }], options);
  const [datasetFolder, tokenizerFolder, manifest] = [DATASET, TOKENIZER, MANIFEST_NAME].map((name) =>
    join(staged, name),
  );

  const asked = { source, start, end: start + (shardSize ?? Infinity) };
  const { end, sha256, rows } = await saveSlice(asked, datasetFolder, options, context);
  const slice = { start, end, short: shardSize !== undefined && end < asked.end };
  if (slice.short) {
    const message = `This is the last slice, and it is short: ${formatCount(end - start, "row")} of the ${formatNumber(asked.end - start)} asked for.`;
    context.warn({ code: "short-slice", severity: "warning", message, at: { file: data } });
  }

  const tokenizer =
    "plan" in origin
      ? await trainOn(join(datasetFolder, SAVED_DATA_FILE), origin.plan, options, context)
      : origin.folder;
  const inputs = await describeInputs(options, dataset, { hashFiles: shardSize === undefined });
  await writeManifest(manifest, {
    job: "prepare",
    inputs: { ...inputs, ...rows.rowsRead, rows_fingerprint: sha256 },
    options: {
      field: options.field,
      map: options.map,
      shard_index: shardIndex,
      shard_size: shardSize,
      ...("plan" in origin ? optionsUsed(origin.plan) : origin.optionsUsed),
    },
    facts: { slice, tokenizer: tokenizer.summary },
    sha256: {
      [`${DATASET}/${SAVED_DATA_FILE}`]: sha256,
      ...(await writeFolder(tokenizerFolder, tokenizer, `${TOKENIZER}/`)),
    },
  });
  const paths = { path: out, dataset_path: join(out, DATASET), tokenizer_path: join(out, TOKENIZER) };
  return { ...paths, slice, ...tokenizer.summary, ...rows.report };
};

/** Trains on the saved slice: the source is read once, and the tokenizer sees just what the model will. */
async function trainOn(
  file: string,
  plan: TrainingPlan,
  options: JobOptions<typeof prepareJob>,
  context: JobContext,
): Promise<TokenizerFolder> {
  const dataset = await openDataset([await fileSource(file)]);
  const work = countingWork(sourceOf(dataset, textColumnIn([], { data: file })), plan, options, context);
  return learn(plan, (onFinal) => mapChunks(work, context, onFinal), options, context);
}
