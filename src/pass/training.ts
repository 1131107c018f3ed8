// What a job that follows a trainer goes over: DATA or the config's datasets, and the model as the trainer sets it up.
import { InputError } from "../contracts/errors";
import type { DataOptions, TrainingDataOptions } from "../contracts/options";
import { hasTrainer } from "../contracts/trainer-names";
import type { EncoderSpec } from "../core/encode/spec";
import { loadModel } from "../model/load";
import type { TrainingOptions } from "../model/trainer/config";
import type { JobContext } from "../worker/context";
import { openSource, type Source, type shapeOf } from "./source";

export interface TrainingSource extends Source {
  /** As the config or the user names it. */
  name: string;
  where: Pick<DataOptions, "data" | "config" | "split">;
}

export interface Training {
  model: EncoderSpec;
  sources: TrainingSource[];
  /** For messages about all the rows: DATA, or else the config. */
  data: string;
}

export interface TrainingNeeds {
  /** The columns that the pass needs beside the shape's. */
  keep?: string[] | "all";
  /** Which rows come: the training set with its repeats, once each row that the trainer reads, or all of each file. */
  taken?: "trained" | "read" | "all";
  /** With no trainer. */
  detect?: typeof shapeOf;
}

/** With no trainer it is `openSource` and `loadModel`. */
export async function openTraining(
  options: TrainingOptions & Omit<TrainingDataOptions, "strict" | "maxProblems" | "cache">,
  context: JobContext,
  needs: TrainingNeeds = {},
): Promise<Training> {
  if (hasTrainer(options)) return (await import("./trainer-sources")).openTrainerSources(options, context, needs);
  const where = { data: requireData(options), config: options.config, split: options.split };
  const source = await openSource({ ...options, ...where }, context, needs);
  return {
    model: await loadModel(options, context),
    sources: [{ ...source, name: where.data, where }],
    data: where.data,
  };
}

/** For a job that brings its own rows. `data` picks the dataset whose settings apply. */
export async function loadTrainingModel(options: TrainingOptions, context: JobContext): Promise<EncoderSpec> {
  return hasTrainer(options)
    ? (await import("./trainer-sources")).trainerModel(options, context)
    : loadModel(options, context);
}

export function requireData({ data }: { data?: string }): string {
  if (data !== undefined) return data;
  throw new InputError({
    code: "bad-option",
    message: "DATA is missing.",
    action: { kind: "set-option", option: "data" },
  });
}
