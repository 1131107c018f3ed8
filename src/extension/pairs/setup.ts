// The Quick Pick that shows what a build would make of a dataset, and lets its options be changed.
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { CancelledError, InputError } from "../../contracts/errors";
import type { JobResult } from "../../contracts/job";
import { SOURCE_TITLES, type SourceName } from "../../contracts/pair-reasons";
import { pairsPreviewJob, type ShownPair } from "../../contracts/pairs";
import type { DatasetRef } from "../../contracts/project";
import { labelOf } from "../datasets/ref";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import type { Services } from "../services";
import { askColumns } from "./columns";
import { askNegatives } from "./negatives";
import { openRow } from "./open-row";
import { type Choices, SETTINGS } from "./settings";

type Preview = JobResult<typeof pairsPreviewJob>;
type Item = vscode.QuickPickItem & { change?(): Promise<Partial<Choices>> };

function excerpt(text: string, length: number): string {
  const characters = [
    ...text
      .slice(0, length * 8)
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return withoutIcons(characters.length > length ? `${characters.slice(0, length).join("")}…` : characters.join(""));
}

function pairItem({ prompt, chosen, rejected, at }: ShownPair, dataset: DatasetRef): Item {
  return {
    label: excerpt(prompt, 70),
    detail: rejected
      ? `$(thumbsup) ${excerpt(chosen, 32)}   $(thumbsdown) ${excerpt(rejected, 32)}`
      : excerpt(chosen, 70),
    async change() {
      await openRow(at, dataset);
      return {};
    },
  };
}

function itemsOf(
  services: Services,
  dataset: DatasetRef,
  choices: Choices,
  preview: Preview,
  source: SourceName,
): Item[] {
  const separator = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });
  const needsNegatives = source === "demonstrations" && !choices.server && !choices.generations;
  const build: Item = needsNegatives
    ? {
        label: "$(server) Choose Negatives…",
        description: "Each row has one answer, so the worse one must come from another model",
        change: () => askNegatives(choices, services),
      }
    : { label: "$(play) Build Pairs", description: SOURCE_TITLES[source] };
  const mapped = Object.values(choices.map ?? {}).join(", ");
  return [
    build,
    separator(preview.pairs.some(({ rejected }) => rejected) ? "First pairs" : "First rows"),
    ...preview.pairs.map((pair) => pairItem(pair, dataset)),
    separator("Options"),
    ...SETTINGS.filter(({ sources }) => sources?.includes(source) ?? true).map((setting) => ({
      label: setting.label,
      description: withoutIcons(setting.show(choices, source)),
      change: () => setting.ask(choices, services),
    })),
    {
      label: "Columns",
      description: withoutIcons(mapped) || "Detected",
      change: async () => ({ map: await askColumns(preview.columns) }),
    },
  ];
}

export async function chooseOptions(services: Services, dataset: DatasetRef, last: Partial<Choices>): Promise<Choices> {
  const { trainOn: _trainOn, overflow: _overflow, ...settings } = await services.datasets.options(dataset);
  let choices: Choices = { ...settings, ...last };
  const title = `Build Preference Pairs from ${labelOf(dataset)}`;
  for (;;) {
    // Remote data takes a progress bar that can be cancelled. Local data must not keep the list away for long.
    const preview = isAbsolute(dataset.data)
      ? await services.jobs.warm(pairsPreviewJob, choices)
      : await services.jobs.run(pairsPreviewJob, choices, { title: `Reading ${labelOf(dataset)}` });
    if (!preview.source) {
      if (preview.problem && preview.columns.length < 3) throw new InputError(preview.problem);
      choices = {
        ...choices,
        map: await askColumns(preview.columns, "The columns have no known names. What does a row hold?"),
      };
      continue;
    }
    const items = itemsOf(services, dataset, choices, preview, preview.source);
    const placeHolder = "Press Enter to build, or change an option";
    const { change } = orCancel(await vscode.window.showQuickPick(items, { title, placeHolder, ignoreFocusOut: true }));
    if (!change) return choices;
    // Escape in an option's own prompt comes back here.
    const changes = await change().catch((error) => (error instanceof CancelledError ? {} : Promise.reject(error)));
    choices = { ...choices, ...changes };
  }
}
