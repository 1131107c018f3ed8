// What a trainer's config holds, as the editor has its text. Nothing is fetched.

import { InputError } from "../../contracts/errors";
import type { Problem } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import type { ConfigDataset, ConfigDescription } from "../../contracts/trainer-configs";
import { datasetItem } from "../datasets/pick-dataset";
import { type DatasetOptions, labelOf } from "../datasets/ref";
import { orCancel } from "../failures";
import { unsavedDocument } from "../files";
import type { Jobs, WarmRequest } from "../jobs";
import { withoutIcons } from "../notify";
import { editorSpelling } from "../paths";
import { showPick } from "../show-pick";

export const CONFIGS_PROCESS = "trainer configs";

/** `options` are those of the config as a whole. */
export async function describeConfig(
  jobs: Jobs,
  options: DatasetOptions,
  { loadModel = false, ...request }: WarmRequest & { loadModel?: boolean } = {},
): Promise<ConfigDescription> {
  const { describeConfigJob } = await import("../../contracts/trainer-configs");
  const trainerConfigSource = unsavedDocument(options.data)?.getText();
  const all = { ...options, trainerConfig: options.data, trainerConfigSource, loadModel };
  return jobs.warm(describeConfigJob, all, { processName: CONFIGS_PROCESS, isOffline: true, ...request });
}

/** A job takes the training split, and a slice of it, from the config. */
export function refInConfig(ofConfig: string, { data, config, split }: ConfigDataset): DatasetRef {
  const isTraining = split === undefined || /^train(\[|$)/.test(split);
  return { data: editorSpelling(data), ...(config && { config }), ...(!isTraining && { split }), ofConfig };
}

export function whyNoDataset(file: string, { problems }: ConfigDescription): Problem {
  const message = "The config names no dataset.";
  const none: Problem = { code: "bad-trainer-config", severity: "error", message, fix: "Name one.", at: { file } };
  return problems.find(({ severity }) => severity === "error") ?? none;
}

/** The config's only dataset, or the user's pick. */
export async function pickFromConfig(jobs: Jobs, options: DatasetOptions): Promise<ConfigDataset> {
  const described = await describeConfig(jobs, options);
  const items = described.datasets.map((dataset) => ({
    label: `$(database) ${withoutIcons(dataset.name)}`,
    description: dataset.problem ? "cannot be read" : datasetItem(dataset).description,
    dataset,
  }));
  if (items.length === 0) throw new InputError(whyNoDataset(options.data, described));
  const title = withoutIcons(`Dataset of ${labelOf(options)}`);
  const { dataset } = items.length > 1 ? orCancel(await showPick(items, { title })) : items[0];
  if (dataset.problem) throw new InputError(dataset.problem);
  return dataset;
}
