// The list of a build's options, which shows what the build would make of the first rows.
import { isAbsolute } from "node:path";
import { InputError } from "../../contracts/errors";
import type { JobResult } from "../../contracts/job";
import { DEFAULT_PAIRS_PER_SUMMARIZED_TEXT, SOURCE_TITLES, type SourceName } from "../../contracts/pair-reasons";
import { type PairsInput, pairsJob, pairsPreviewJob, type ShownPair } from "../../contracts/pairs";
import type { PairsBuild } from "../../contracts/pairs-view";
import type { DatasetRef } from "../../contracts/project";
import { besideData } from "../choose-output";
import { labelOf } from "../datasets/ref";
import { withoutIcons } from "../notify";
import { choicesOf } from "../options/choices-of";
import { type Line, runWithOptions } from "../options/list";
import { separator } from "../separator";
import type { Services } from "../services";
import { runBuild } from "./builds";
import { askColumns } from "./columns";
import { askNegatives, askServer } from "./negatives";
import { openRow } from "./open-row";

type Preview = JobResult<typeof pairsPreviewJob>;
type Name = keyof PairsInput;

/** The options that mean most for a source. */
const LEADING: Partial<Record<SourceName, Name[]>> = {
  scored: ["pairing", "ties", "minMargin"],
  "oasst-trees": ["pairing", "ties", "minMargin"],
  webgpt: ["ties", "minMargin"],
  "summarize-from-feedback": ["split", "confThreshold"],
  demonstrations: ["server", "generations"],
};

function excerpt(text: string, length: number): string {
  const characters = [
    ...text
      .slice(0, length * 8)
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return withoutIcons(characters.length > length ? `${characters.slice(0, length).join("")}…` : characters.join(""));
}

function pairLine({ prompt, chosen, rejected, at }: ShownPair, dataset: DatasetRef): Line<PairsInput> {
  return {
    label: excerpt(prompt, 70),
    detail: rejected
      ? `$(thumbsup) ${excerpt(chosen, 32)}   $(thumbsdown) ${excerpt(rejected, 32)}`
      : excerpt(chosen, 70),
    change: () => openRow(at, dataset).then(() => ({})),
  };
}

export async function askAndBuild(
  services: Services,
  dataset: DatasetRef,
  show: (build: PairsBuild) => void,
  preset?: Partial<PairsInput>,
): Promise<void> {
  const previewOf = (options: Omit<PairsInput, "out">): Promise<Preview> =>
    // Remote data takes a progress bar that can be cancelled. Local data must not keep the list away for long.
    isAbsolute(dataset.data)
      ? services.jobs.warm(pairsPreviewJob, options)
      : services.jobs.run(pairsPreviewJob, options, { title: `Reading ${labelOf(dataset)}` });
  const choices = await choicesOf(services, { job: pairsJob, dataset });
  let preview = await previewOf({ ...dataset, map: (choices.values as PairsInput).map });
  if (!preview.source) {
    if (preview.problem && preview.columns.length < 3) throw new InputError(preview.problem);
    await choices.change({
      map: await askColumns(preview.columns, "The columns have no known names. What does a row hold?"),
    });
  }
  const remap = async (): Promise<Partial<PairsInput>> => ({ map: await askColumns(preview.columns) });

  async function head(start: Line<PairsInput>, options: PairsInput): Promise<Line<PairsInput>[]> {
    preview = await previewOf(options);
    const { source, pairs, problem } = preview;
    if (!source)
      return [{ label: "$(warning) Map Columns…", detail: withoutIcons(problem?.message ?? ""), change: remap }];
    const negatives = {
      label: "$(server) Choose Negatives…",
      description: "Each row has one answer, so the worse one must come from another model",
      change: () => askNegatives(options, services),
    };
    const needsNegatives = source === "demonstrations" && !options.server && !options.generations;
    return [
      needsNegatives ? negatives : { ...start, description: SOURCE_TITLES[source] },
      separator(pairs.some(({ rejected }) => rejected) ? "First pairs" : "First rows"),
      ...pairs.map((pair) => pairLine(pair, dataset)),
    ];
  }

  function pairsPerPrompt({ maxComparisons }: PairsInput): string {
    const limit =
      maxComparisons ?? (preview.source === "summarize-from-feedback" ? DEFAULT_PAIRS_PER_SUMMARIZED_TEXT : 0);
    return limit ? `At most ${limit}` : "All";
  }

  await runWithOptions(services, {
    job: pairsJob,
    title: `Build Preference Pairs from ${labelOf(dataset)}`,
    start: "Build Pairs",
    dataset,
    preset,
    head,
    first: ({ maxLength }) => [
      ...((preview.source && LEADING[preview.source]) ?? []),
      "format",
      "validationShare",
      "maxLength",
      ...(maxLength ? (["tokenizer", "dropIdenticalAfterCut"] as const) : []),
    ],
    // The same as validationShare.
    hidden: ["validation"],
    custom: {
      form: { show: ({ form }) => (form ? undefined : "As the source has it") },
      map: { ask: remap },
      maxComparisons: { show: pairsPerPrompt },
      server: {
        label: "Negatives from a server",
        show: ({ server }) => (server ? new URL(server).host : "None"),
        ask: (options) => askServer(options, services),
      },
      generations: { label: "Negatives from a file" },
      model: { label: "Model of the negatives", show: ({ model }) => model ?? "The server's only one" },
    },
    output: ({ out }) => ({ suggested: out ?? besideData(dataset.data, ".pairs.jsonl") }),
    run: async (options) => show(await runBuild(services, dataset, options)),
  });
}
