// Runs builds, and remembers each dataset's last.
import { type PairsInput, pairsJob } from "../../contracts/pairs";
import type { PairsBuild } from "../../contracts/pairs-view";
import type { DatasetRef } from "../../contracts/project";
import { besideData, chooseOutput } from "../choose-output";
import { keyOf, labelOf } from "../datasets/ref";
import type { Services } from "../services";
import { keyOfServer } from "./negatives";
import { chooseOptions } from "./setup";

const stateKey = (ref: DatasetRef): string => `pairs:${keyOf(ref)}`;

export function lastBuildOf(services: Services, ref: DatasetRef): PairsBuild | undefined {
  const build = services.memory.get<PairsBuild>(stateKey(ref));
  return build?.report.format_version === 1 ? build : undefined;
}

export async function remember(services: Services, build: PairsBuild): Promise<void> {
  await services.memory.set(stateKey(build.dataset), build);
}

/** `replace` lists the files that may go without a question. Builds that were stored earlier hold a `force`. */
export async function runBuild(
  services: Services,
  dataset: DatasetRef,
  { force: _force, ...options }: PairsInput,
  replace?: string[],
): Promise<PairsBuild> {
  const label = labelOf(dataset);
  const apiKey = options.server && (await keyOfServer(services, options.server));
  const request = { title: `Building pairs from ${label}`, apiKey, replace };
  const report = await services.jobs.run(pairsJob, { ...options, maxProblems: 100 }, request);
  // Naming the server's model lets a review and an export do without the server.
  const model = options.model ?? (options.server && report.negatives?.server_model);
  const build = { label, dataset, options: { ...options, model }, report, isStale: false };
  await remember(services, build);
  return build;
}

export async function askAndBuild(services: Services, dataset: DatasetRef): Promise<PairsBuild> {
  const { out: lastOut, force: _force, ...last } = lastBuildOf(services, dataset)?.options ?? {};
  const choices = await chooseOptions(services, dataset, last);
  const suggested = lastOut ?? besideData(dataset.data, ".pairs.jsonl");
  const output = await chooseOutput({ title: "Write the Pairs as .jsonl or .parquet", suggested });
  return runBuild(services, dataset, { ...choices, ...output });
}
