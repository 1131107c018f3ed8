// What a job that follows a trainer goes over: DATA or the config's datasets, and the model as the trainer sets it up.
import { refuseOption, setOption } from "../contracts/errors";
import type { Problem } from "../contracts/problem";
import { hasTrainer } from "../contracts/trainer-names";
import { TEXT_ONLY } from "../core/encode/images";
import type { EncoderSpec } from "../core/encode/spec";
import { MEDIA_COLUMNS, mediaKindOfColumn } from "../core/records/media";
import { loadModel } from "../model/load";
import type { TrainingOptions } from "../model/trainer/config";
import type { JobContext } from "../worker/context";
import { openSource, type Source } from "./source";
import type { OpenTrainingOptions, Training, TrainingNeeds, TrainingSource } from "./training-data";

export type { Training, TrainingNeeds, TrainingSource };

/** With no trainer it is `openSource` and `loadModel`. */
export async function openTraining(
  options: OpenTrainingOptions,
  context: JobContext,
  needs: TrainingNeeds = {},
): Promise<Training> {
  const training = await opened(options, context, needs);
  if (!options.fetchImages) return training;
  const { withFetchedImages } = await import("./fetch-images");
  return { ...training, model: await withFetchedImages(training, context) };
}

async function opened(options: OpenTrainingOptions, context: JobContext, needs: TrainingNeeds): Promise<Training> {
  if (hasTrainer(options)) return (await import("./trainer-sources")).openTrainerSources(options, context, needs);
  const where = { data: requireData(options), config: options.config, split: options.split };
  const source = await openSource({ ...options, ...where }, context, needs);
  const model = await loadModel(options, context);
  return {
    model,
    sources: [{ ...withMediaColumns(source, model, where.data, context.warn), name: where.data, where }],
    data: where.data,
  };
}

/** A table's media are large, so they are decoded only for a model whose images can be counted. */
export function withMediaColumns(
  source: Source,
  { processor }: EncoderSpec,
  data: string,
  warn?: JobContext["warn"],
): Source {
  const { columns, dataset } = source;
  const isTable = dataset.format === "parquet" || dataset.format === "arrow";
  if (!columns || source.reading.name === "tokenized") return source;
  if (!isTable || (processor && "name" in processor)) return { ...source, columns: [...columns, ...MEDIA_COLUMNS] };
  const unread = dataset.columns?.find((name) => mediaKindOfColumn(name) && !columns.includes(name.toLowerCase()));
  if (unread !== undefined) {
    const warning: Problem = {
      code: "media-not-counted",
      severity: "warning",
      message: `The media in the column "${unread}" are not counted: ${processor?.cause ?? TEXT_ONLY}.`,
      at: { file: data },
    };
    dataset.warnings.push(warning);
    warn?.(warning);
  }
  return source;
}

/** For a job that brings its own rows. `data` picks the dataset whose settings apply. */
export async function loadTrainingModel(options: TrainingOptions, context: JobContext): Promise<EncoderSpec> {
  return hasTrainer(options)
    ? (await import("./trainer-sources")).trainerModel(options, context)
    : loadModel(options, context);
}

export function requireData({ data }: { data?: string }): string {
  return data ?? refuseOption("DATA is missing.", undefined, setOption("data"));
}
