// Opens the datasets of a trainer's config, each with its own settings.
import { isRemote } from "../contracts/address";
import { InputError, setOption, unlessBadInput, withoutSecrets } from "../contracts/errors";
import type { Dataset } from "../core/datasets/dataset";
import { readChunk } from "../core/datasets/read-chunk";
import type { TrainerDataset } from "../core/trainers/profile";
import { loadProfile } from "../core/trainers/profiles";
import type { Json } from "../json/value";
import type { TrainingOptions } from "../model/trainer/config";
import { type DataAccess, loadTrainerModel, type TrainerModel } from "../model/trainer/load";
import type { JobContext } from "../worker/context";
import { startSpareThread } from "../worker/threads";
import { openInput } from "./input";
import { countRows, type RowSelection, rowsOfSlice, withoutSlice, withSelection } from "./row-selection";
import { sourceOrProblem, trainerShapeOf } from "./source";
import type { OpenTrainingOptions as Options, Training, TrainingNeeds, TrainingSource } from "./training-data";

export function trainerModel(
  options: TrainingOptions,
  context: JobContext,
  onDatasets?: DataAccess["onDatasets"],
): Promise<TrainerModel> {
  return loadTrainerModel(options, context, {
    rowsOf: (entry, reads) => rowsOf(entry, { ...context, reads, warn: () => {} }),
    onDatasets,
  });
}

export async function openTrainerSources(
  options: Options,
  context: JobContext,
  { taken = "trained" }: TrainingNeeds,
): Promise<Training> {
  const { data, config, split, trainerConfig = "" } = options;
  const model = await trainerModel(options, context, (datasets) =>
    startSpareThread(data === undefined ? datasets.map((entry) => entry.data) : [], options.workers),
  );
  const given = data === undefined ? [] : [{ name: withoutSecrets(data), data, config, split, at: { file: "" } }];
  const entries: Omit<TrainerDataset, "settings">[] = model.datasets.length > 0 ? model.datasets : given;
  if (entries.length === 0) {
    throw new InputError({
      code: "bad-option",
      message: trainerConfig ? "The config names no dataset, and DATA is missing." : "DATA is missing.",
      action: setOption("data"),
      at: { file: trainerConfig },
    });
  }
  const opened: Opened[] = [];
  for (const entry of entries) opened.push(await open(entry, context, data === undefined));
  const times = model.selectsRows && taken === "trained" ? await timesTrained(model, opened) : undefined;
  const sources: TrainingSource[] = [];
  for (const [index, { dataset, rows, where }] of opened.entries()) {
    const { name, map } = entries[index];
    const { problem } = options.map ? await sourceOrProblem(dataset, { ...where, map: options.map }) : {};
    if (problem?.code === "bad-map") throw new InputError(problem);
    const reading = await trainerShapeOf(dataset, { ...where, map: options.map ?? map }, index);
    if (taken === "all") [rows.start, rows.end] = [0, Infinity];
    const selected = withSelection(dataset, { ...rows, times: times?.[index] });
    sources.push({ dataset: selected, reading, name, where });
  }
  return { model, sources, data: data ?? (trainerConfig || entries[0].data) };
}

interface Opened {
  dataset: Dataset;
  rows: RowSelection;
  where: TrainingSource["where"];
}

/** A dataset that cannot be opened is a fault of the config's line that names it. */
async function open(entry: Omit<TrainerDataset, "settings">, context: JobContext, isOfConfig = true): Promise<Opened> {
  const { data, config, maxRows = Infinity, at, problem } = entry;
  if (problem) throw new InputError(problem);
  const { split, slice } = withoutSlice(entry.split);
  const where = { data, config, split: split === "train" && !isRemote(data) ? undefined : split };
  const dataset = await openInput(where, context, { rereads: true }).catch((error) => {
    if (!(error instanceof InputError) || !isOfConfig || at.line === undefined || error.problem.at.line) throw error;
    const message = `The dataset ${withoutSecrets(entry.name)} cannot be read. ${error.problem.message}`;
    throw new InputError({ ...error.problem, message, at });
  });
  const { start, end } = await rowsOfSlice(dataset, slice);
  return { dataset, where, rows: { start, end: Math.min(end, start + maxRows) } };
}

async function timesTrained({ trainer }: TrainerModel, opened: Opened[]): Promise<Uint32Array[] | undefined> {
  const counts: number[] = [];
  for (const { dataset, rows } of opened) counts.push(Math.max((await countRows(dataset, rows.end)) - rows.start, 0));
  return (await loadProfile(trainer.info.name)).timesTrained?.(trainer.settings, counts);
}

/** A dataset that cannot be opened has no rows here: the job that needs it says why. */
async function* rowsOf(entry: TrainerDataset, context: JobContext): AsyncIterable<Json> {
  const opened = await open(entry, context).catch(unlessBadInput);
  for await (const chunk of opened ? withSelection(opened.dataset, opened.rows).chunks() : []) {
    const block = await readChunk(chunk);
    for (let index = 0; index < block.numRows; index++) {
      const { value } = chunk.times?.[index] === 0 ? {} : block.row(index);
      if (value !== undefined) yield value;
    }
  }
}
