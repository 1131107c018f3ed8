import type * as vscode from "vscode";
import { SOURCE_TITLES } from "../../contracts/pair-reasons";
import type { PairsInput } from "../../contracts/pairs";
import type { DatasetRef } from "../../contracts/project";
import { activeDataset, datasetItem, pickDataset } from "../datasets/pick-dataset";
import { type DatasetTarget, refOf } from "../datasets/ref";
import { orCancel } from "../failures";
import { separator } from "../separator";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { lastBuildOf } from "./builds";
import { showPanel } from "./panel";
import { askAndBuild } from "./setup";

async function resolveSource(services: Services, target: DatasetTarget, title: string): Promise<DatasetRef> {
  if (refOf(target) ?? activeDataset()) return services.datasets.resolve(target);
  const items: (vscode.QuickPickItem & { ref?: DatasetRef })[] = [
    ...(await services.datasets.all()).map(datasetItem),
    { label: "$(folder-opened) Another File, Folder or Address…" },
    separator("Fetched from OpenAI"),
    { label: `$(cloud-download) ${SOURCE_TITLES.webgpt}`, description: "webgpt", ref: { data: "webgpt" } },
    {
      label: `$(cloud-download) ${SOURCE_TITLES["summarize-from-feedback"]}`,
      description: "summarize-from-feedback",
      ref: { data: "summarize-from-feedback" },
    },
  ];
  const { ref } = orCancel(await showPick(items, { title, matchOnDescription: true }));
  return services.datasets.resolve(ref ?? (await pickDataset([], title)));
}

export async function buildPairs(
  services: Services,
  target: DatasetTarget,
  preset?: Partial<PairsInput>,
): Promise<void> {
  const ref = await resolveSource(services, target, "Build Preference Pairs");
  await askAndBuild(services, ref, (build) => showPanel(services, build, "report"), preset);
}

/** Goes on with the review of the dataset's last build, or builds first if there was none. */
export async function reviewPairs(services: Services, target: DatasetTarget): Promise<void> {
  const ref = await resolveSource(services, target, "Review Preference Pairs");
  const last = lastBuildOf(services, ref);
  if (last) showPanel(services, last, "review");
  else await askAndBuild(services, ref, (build) => showPanel(services, build, "review"));
}
