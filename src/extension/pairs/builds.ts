// Runs builds, and remembers each dataset's last.
import { CancelledError } from "../../contracts/errors";
import { type PairsInput, pairsJob } from "../../contracts/pairs";
import type { PairsBuild } from "../../contracts/pairs-view";
import type { DatasetRef } from "../../contracts/project";
import { keyOf, labelOf } from "../datasets/ref";
import { optionsOf } from "../jobs";
import { offerNext } from "../notify";
import { keyOfServer } from "../server-keys";
import type { Services } from "../services";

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
  { force: _force, generate, ...given }: PairsInput,
  replace?: string[],
): Promise<PairsBuild> {
  const label = labelOf(dataset);
  const options = optionsOf(pairsJob, given);
  const apiKey = options.server && (await keyOfServer(services, options.server));
  const request = { title: `Building pairs from ${label}`, apiKey, replace };
  const report = await services.jobs
    .run(pairsJob, { maxProblems: 100, ...options, generate }, request)
    .catch((error) => {
      if (error instanceof CancelledError && options.server) {
        const message = "The generations so far are saved beside the output. The next build asks only for the rest.";
        offerNext(message, [{ title: "Go On…", command: "tokenloom.buildPairs", args: [dataset] }]);
      }
      throw error;
    });
  for (const { path } of report.outputs) await services.datasets.carry(dataset, { data: path }, { keepsMap: false });
  // Naming the server's model lets a review and an export do without the server.
  const model = options.model ?? (options.server && report.negatives?.server_model);
  const build = { label, dataset, options: { ...options, model }, report, isStale: false };
  await remember(services, build);
  return build;
}
