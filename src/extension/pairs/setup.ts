// The Quick Pick that shows what a build would make of a dataset, and lets its options be changed.
import { isAbsolute } from "node:path";
import { InputError } from "../../contracts/errors";
import type { JobResult } from "../../contracts/job";
import { SOURCE_TITLES, type SourceName } from "../../contracts/pair-reasons";
import { pairsPreviewJob, type ShownPair } from "../../contracts/pairs";
import type { DatasetRef } from "../../contracts/project";
import { labelOf } from "../datasets/ref";
import { withoutIcons } from "../notify";
import { type ReviewItem, reviewUntilAccepted, separator } from "../review-loop";
import type { Services } from "../services";
import type { Choices } from "./choices";
import { askColumns } from "./columns";
import { askNegatives } from "./negatives";
import { openRow } from "./open-row";
import { SETTINGS } from "./settings";

type Preview = JobResult<typeof pairsPreviewJob>;
type Item = ReviewItem<Choices>;

interface Setup {
  choices: Choices;
  preview: Preview;
  source: SourceName;
}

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

function itemsOf(services: Services, dataset: DatasetRef, { choices, preview, source }: Setup): Item[] {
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
  const previewOf = (choices: Choices): Promise<Preview> =>
    // Remote data takes a progress bar that can be cancelled. Local data must not keep the list away for long.
    isAbsolute(dataset.data)
      ? services.jobs.warm(pairsPreviewJob, choices)
      : services.jobs.run(pairsPreviewJob, choices, { title: `Reading ${labelOf(dataset)}` });
  /** Asks for columns until the rows can be read. */
  const readable = async (choices: Choices): Promise<Setup> => {
    const preview = await previewOf(choices);
    if (preview.source) return { choices, preview, source: preview.source };
    if (preview.problem && preview.columns.length < 3) throw new InputError(preview.problem);
    const map = await askColumns(preview.columns, "The columns have no known names. What does a row hold?");
    return readable({ ...choices, map });
  };
  const { choices } = await reviewUntilAccepted(
    await readable({ ...settings, ...last }),
    (setup) =>
      itemsOf(services, dataset, setup).map(({ change, ...item }) => ({
        ...item,
        change: change && (async () => readable({ ...setup.choices, ...(await change()) })),
      })),
    {
      title: `Build Preference Pairs from ${labelOf(dataset)}`,
      placeHolder: "Press Enter to build, or change an option",
    },
  );
  return choices;
}
