// Opens a mix's sources, and refuses those that cannot go together before any row is counted.
import { InputError, refuseOption, setOption, withoutSecrets } from "../../contracts/errors";
import type { MixOptions, MixSource } from "../../contracts/mix";
import { formatCount } from "../../contracts/wording";
import type { Dataset } from "../../core/datasets/dataset";
import type { EncoderSpec } from "../../core/encode/spec";
import { MEDIA_COLUMNS } from "../../core/records/media";
import { withFetchedImages } from "../../pass/fetch-images";
import { filtered } from "../../pass/filter";
import { openInput } from "../../pass/input";
import { type RecordRow, readRow } from "../../pass/row";
import { detectSource, readingOf, type Source } from "../../pass/source";
import { loadTrainingModel, openTraining } from "../../pass/training";
import type { JobContext } from "../../worker/context";
import { kindInMix } from "./output-row";

export type NamedSource = MixSource & { name: string };

export interface OpenSource extends Source {
  given: NamedSource;
  /** The first rows that can be read. */
  sample: RecordRow[];
}

export async function openSources(
  options: MixOptions,
  context: JobContext,
): Promise<{ model: EncoderSpec; sources: OpenSource[]; kind: string }> {
  const { config, split, trainerConfig, trainerSet } = options;
  const ofTrainer =
    options.data.length === 0 && (trainerConfig ?? trainerSet) !== undefined
      ? await openTraining({ ...options, data: undefined }, context, { taken: "read" })
      : undefined;
  const given: MixSource[] =
    ofTrainer?.sources.map(({ name, where }) => ({ name, ...where })) ??
    options.data.map((source) => ({ config, split, ...(typeof source === "string" ? { data: source } : source) }));
  if (given.length === 0) refuseOption("DATA is missing.", "Name the sources.", setOption("data"));
  const named = withNames(withWeights(given, options.weight));

  const datasets = ofTrainer?.sources.map(({ dataset }) => dataset) ?? [];
  for (const source of ofTrainer ? [] : named) datasets.push(await openInput(source, context));
  const model = ofTrainer?.model ?? (await loadTrainingModel({ ...options, data: undefined }, context));
  const shaped = ofTrainer
    ? ofTrainer.sources.map(({ dataset, reading }) => ({ dataset, reading: { ...reading, trainerDataset: undefined } }))
    : await withShapes(named, datasets, options.map);
  const sources: OpenSource[] = [];
  for (const [index, source] of shaped.entries()) {
    const conditions = [options.where, named[index].where].filter((text) => text !== undefined);
    const where = conditions.length > 1 ? conditions.map((text) => `(${text}\n)`).join(" && ") : conditions[0];
    const [taken] = (await filtered<Source>([source], where, { model: () => model })).sources;
    const rows = (await source.dataset.sample()).map((row) => readRow(row, readingOf(source, row.at.file)));
    sources.push({ ...taken, given: named[index], sample: rows.filter((row) => !row.problem) });
  }
  const kind = sharedKind(sources);
  if (ofTrainer || !options.fetchImages) return { model, sources, kind };
  for (const source of sources) source.columns?.push(...MEDIA_COLUMNS);
  const data = named.find((source) => source.data === "-")?.data ?? named[0].data;
  return { model: await withFetchedImages({ model, sources, data }, context), sources, kind };
}

function withWeights(sources: MixSource[], weights: number[]): MixSource[] {
  if (weights.length > 0 && weights.length !== sources.length) {
    const message = `There ${weights.length === 1 ? "is" : "are"} ${formatCount(weights.length, "weight")} for ${formatCount(sources.length, "source")}.`;
    refuseOption(message, "Give one for each source, in their order.", setOption("weight"));
  }
  const weighted = sources.map((source, index) => ({ ...source, weight: weights[index] ?? source.weight }));
  const lacking = weighted.filter(({ weight }) => weight === undefined);
  if (lacking.length > 0 && lacking.length < sources.length)
    refuseOption(
      `${withoutSecrets(lacking[0].data)} has no weight, and other sources have.`,
      "Give one to each, or to none.",
    );
  if (weighted.every(({ weight }) => weight === 0))
    refuseOption("Every weight is 0.", "Raise one.", setOption("weight"));
  return weighted;
}

/** A name is the end of the path, with as many folders, and then the config and split, as tell it from the others. */
function withNames(sources: MixSource[]): NamedSource[] {
  const candidates = sources.map(({ data, name, config, split }, index) => {
    const steps = withoutSecrets(data)
      .split(/[\\/]+/)
      .filter(Boolean);
    const least = /^hf:/i.test(data) || /[*?]/.test(steps.at(-1) ?? "") ? 2 : 1;
    const end = (count: number): string => steps.slice(-count).join("/") || data;
    const ends = Array.from({ length: 3 }, (_, more) => end(least + more));
    return name ? [name] : [...ends, [ends[0], config, split].filter(Boolean).join(":"), `${ends[0]}#${index + 1}`];
  });
  return sources.map((source, index) => {
    const isOwn = (name: string): boolean =>
      candidates.every((names, other) => other === index || !names.includes(name));
    const name = source.name ?? candidates[index].find(isOwn) ?? "";
    if (sources.slice(0, index).some((other) => other.name === name))
      refuseOption(`Two sources have the name "${name}".`, "Give each its own.");
    return { ...source, name };
  });
}

/** The mix's own mapping is for the sources that have its columns. */
async function withShapes(sources: MixSource[], datasets: Dataset[], shared: MixOptions["map"]): Promise<Source[]> {
  const shaped: Source[] = [];
  const misfits: unknown[] = [];
  for (const [index, { data, map }] of sources.entries()) {
    const detect = (map: MixOptions["map"]): Promise<Source> => detectSource(datasets[index], { data, map });
    const source = await detect(map ?? shared).catch((error) => {
      if (map || !shared || !(error instanceof InputError)) throw error;
      misfits.push(error);
      return detect(undefined).catch(() => Promise.reject(error));
    });
    shaped.push(source);
  }
  if (misfits.length > 0 && misfits.length === sources.filter(({ map }) => !map).length) throw misfits[0];
  return shaped;
}

function sharedKind(sources: OpenSource[]): string {
  const kinds = new Map<string, string>();
  for (const { given, sample } of sources) {
    const kind = sample[0] && kindInMix(sample[0].record);
    if (kind && !kinds.has(kind)) kinds.set(kind, withoutSecrets(given.data));
  }
  if (kinds.size <= 1) return [...kinds.keys()][0] ?? "";
  throw new InputError({
    code: "mixed-kinds",
    message: `These sources cannot go into one mix: ${[...kinds].map(([kind, data]) => `${data} holds ${kind}`).join(", and ")}.`,
    fix: "Make one mix for each kind.",
    at: { file: [...kinds.values()][1] },
  });
}
