// A model as a trainer sets it up.
import { join, resolve } from "node:path";
import { InputError, setOption, withoutSecrets } from "../../contracts/errors";
import type { Problem } from "../../contracts/problem";
import type { TrainerInfo } from "../../contracts/trainers";
import { compileSource } from "../../core/encode/failures";
import type { EncoderSpec, TrainerSpec } from "../../core/encode/spec";
import { createTokenizer } from "../../core/tokenizer/load";
import type { Watch } from "../../core/tokenizer/locate";
import type { TrainerDataset } from "../../core/trainers/profile";
import { digestOf } from "../../io/digest";
import type { Json } from "../../json/value";
import { Kept, type LoadContext } from "../kept";
import { loadModel } from "../load";
import { loadTokenizer } from "../load-tokenizer";
import { readTrainerConfig, type TrainerConfig, type TrainingOptions } from "./config";
import { editTokens } from "./edit-tokens";

export type TrainerModel = EncoderSpec & {
  trainer: TrainerSpec;
  /** In the order of `trainer.datasets`. With DATA there is at most one: that whose settings it takes. */
  datasets: TrainerDataset[];
  selectsRows: boolean;
};

type Options = TrainingOptions & { map?: Record<string, string>; config?: string; split?: string };

export interface DataAccess {
  /** Reads a dataset for a profile, and declares its files to `reads`. */
  rowsOf(dataset: TrainerDataset, reads: LoadContext["reads"]): AsyncIterable<Json>;
  /** Learns of the datasets before the slow part of the load. */
  onDatasets?(datasets: TrainerDataset[]): void;
}

const DECISIVE_OPTIONS =
  `data config split map tokenizer template templateSource templateName variables trainOn mediaDir maxLength
  overflow trainer trainerConfig trainerConfigSource trainerSet trainerFiles convertsPieces`.split(
    /\s+/,
  ) as (keyof Options)[];

const kept = new Kept<TrainerModel>();

export function loadTrainerModel(options: Options, context: LoadContext, access: DataAccess): Promise<TrainerModel> {
  const { python, hub } = context.environment;
  const key = [DECISIVE_OPTIONS.map((name) => options[name]), process.cwd(), python, hub.endpoint];
  return kept.get([key, new Date().toDateString()], context, (watch) => load(options, context, watch, access));
}

async function load(options: Options, outer: LoadContext, watch: Watch, access: DataAccess): Promise<TrainerModel> {
  const { environment } = outer;
  const warnings: Problem[] = [];
  const warn = (problem: Problem): void => void warnings.push(problem);
  const context = { ...outer, warn: () => {}, reads: (paths: string[]) => paths.forEach(watch) };
  const read = await readTrainerConfig(options, { environment, watch, warn });
  const { name, profile, config, installed } = read;
  const datasets = datasetsFor(options, await profile.datasets(read), warn);
  access.onDatasets?.(datasets);
  const modelName = config.string(profile.keys.model);
  const served = await servedModel(read, options, context);
  const { folder } = served.tokenizer;
  const { settings, templates, tokens, usesDate, selectsRows, ...plan } = await profile.plan({
    ...read,
    datasets,
    tokenizer: await createTokenizer(served.tokenizer),
    tokenizerClass: served.tokenizer.description.autoClass?.name,
    modelName: modelName ?? "",
    readModelFile: async (file) => (folder === undefined ? undefined : read.readText(join(folder, file))),
    templates: served.templates,
    isTemplateGiven: options.template !== undefined || options.templateName !== undefined,
    templatesOf: async (model) =>
      (await loadModel({ tokenizer: read.locate(model) ?? model, trainOn: "all" }, context)).templates,
    tokenizerOf: async (model) => createTokenizer(await loadTokenizer(read.locate(model) ?? model, context)),
    async *rows(dataset = datasets[0]) {
      const { data, config, split } = options;
      const given = data === undefined ? dataset : { ...dataset, data, config, split, problem: undefined };
      // A pipe gives its rows once.
      if (given?.data && given.data !== "-" && !given.problem) yield* access.rowsOf(given, context.reads);
    },
  });
  config.unfollowRest((key) => profile.isHarmless(key));
  const { unfollowed } = config.state;
  const info: TrainerInfo = {
    name,
    version: profile.package.testedVersion,
    installed_version: installed?.version,
    config: options.trainerConfig,
    max_length: plan.maxLength ?? null,
    exact: unfollowed.size === 0,
    unfollowed_keys: [...unfollowed.keys()],
  };
  const tokenizer = await editTokens(served.tokenizer, tokens ?? {}, environment);
  const hasDate = (templates ?? []).map((source) => compileSource(source).mentions("strftime_now")).includes(true);
  const trainer = { info, plan, settings, datasets: datasets.map(({ settings }) => ({ settings })), served };
  const decisive = [
    [served.fingerprint, tokenizer.fingerprint, name, info.version, plan, settings, options.map],
    templates?.map(({ name, source }) => [name, source]),
    datasets.map(({ settings, split, maxRows }) => [settings, split, maxRows]),
    usesDate || hasDate ? new Date(served.nowInMs).toDateString() : "",
  ];
  return {
    ...served,
    tokenizer,
    templates: templates ?? served.templates,
    warnings: [
      ...served.warnings.filter((it) => !served.tokenizer.warnings.includes(it)),
      ...tokenizer.warnings,
      ...warnings,
      ...unfollowed.values(),
    ],
    // A file's place may differ between the machines that share a job.
    fingerprint: digestOf(JSON.stringify(decisive, (key, value) => (key === "file" ? undefined : value))),
    trainer: { ...trainer, renames: options.map },
    datasets,
    selectsRows: selectsRows ?? false,
  };
}

/** A model that cannot be loaded is a fault of the line that names it. */
async function servedModel(
  { config, profile, locate }: TrainerConfig,
  options: Options,
  context: LoadContext,
): Promise<EncoderSpec> {
  const { keys } = profile;
  const key = keys.tokenizer?.filter((name) => config.string(name) !== undefined)[0] ?? keys.model;
  const model = config.string(key);
  const tokenizer = options.tokenizer ?? (model === undefined ? undefined : (locate(model) ?? model));
  try {
    return await loadModel({ ...options, tokenizer, trainOn: "assistant" }, context);
  } catch (error) {
    const at = config.at(key);
    if (!(error instanceof InputError) || at.line === undefined || error.problem.at.file !== tokenizer) throw error;
    const { message, action = setOption("tokenizer") } = error.problem;
    throw new InputError({ ...error.problem, message: `The model ${model} cannot be loaded. ${message}`, action, at });
  }
}

/** DATA takes the settings of the config's dataset with the same path, or else of its only one. */
function datasetsFor(options: Options, all: TrainerDataset[], warn: (problem: Problem) => void): TrainerDataset[] {
  const { data, config, split } = options;
  if (data === undefined) return all;
  const matches = all.filter((dataset) => dataset.data === data || resolve(dataset.data) === resolve(data));
  const own = matches.find((dataset) => dataset.config === config && dataset.split === split) ?? matches[0];
  if (own) return [{ ...own, data, config: config ?? own.config, split: split ?? own.split, problem: undefined }];
  if (all.length > 1) {
    warn({
      code: "trainer-dataset-unknown",
      severity: "warning",
      message: "This is none of the config's datasets, so it is read with the trainer's default columns and settings.",
      at: { file: withoutSecrets(data) },
    });
  }
  return all.length === 1 ? [{ ...all[0], name: withoutSecrets(data), data, config, split, problem: undefined }] : [];
}
