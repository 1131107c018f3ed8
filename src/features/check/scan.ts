// The pass over a dataset that `check` and `clean` share.
import type { CheckResult, Finding, ScanOptions } from "../../contracts/check";
import { CHECK_CODES, type CheckCode } from "../../contracts/check-codes";
import { InputError } from "../../contracts/errors";
import { type Origin, rebase } from "../../contracts/problem-log";
import { hasTrainer } from "../../contracts/trainer-names";
import { RepeatFinder, type Repeats } from "../../core/checks/repeats/finder";
import { repeatSettings } from "../../core/checks/repeats/findings";
import { OTHER_INPUTS } from "../../core/checks/repeats/fingerprints";
import { RowPlaces } from "../../core/checks/row-places";
import type { Dataset } from "../../core/datasets/dataset";
import { MEDIA_COLUMNS } from "../../core/records/media";
import { detectShape, type Shape } from "../../core/records/shape";
import { checkSettings, spoolOptions } from "../../pass/check-setup";
import { indexEvaluationSets } from "../../pass/evaluation-sets";
import { runPass } from "../../pass/pass";
import { openSource, type ShapeOptions, type Source, shapeOf } from "../../pass/source";
import { openTraining, requireData, type TrainingNeeds } from "../../pass/training";
import type { JobContext } from "../../worker/context";
import { type ChunkScan, checkPass, type ScanSettings } from "./check-pass";

export interface ScanPlan {
  sources: Source[];
  /** For messages about all the rows. */
  data: string;
  settings: ScanSettings;
  filterModel?: ScanSettings["model"];
  against?: CheckResult["against"];
}

export interface Scan {
  numUsed: number;
  numSkipped: number;
  /** Faults of the tokenizer and template. */
  once: Finding[];
  places: RowPlaces;
  repeats?: Repeats;
}

/** Opens every input. `named` are the codes that the user chose. With `hold`, the rows come back whole. */
export async function planScan(
  { codes, named, hold }: { codes: ReadonlySet<CheckCode>; named: CheckCode[] } & Pick<ScanSettings, "hold">,
  options: ScanOptions,
  context: JobContext,
): Promise<ScanPlan> {
  const repeats = repeatSettings(codes, named, options);
  const keep = hold ? "all" : repeats && MEDIA_COLUMNS;
  const needsTokens = [...codes, ...(hold?.fix ?? [])].some((code) => CHECK_CODES[code].needsTokens);
  const { model, sources, data } = await inputsOf(options, context, needsTokens, {
    keep,
    detect: shapeOrNone,
    taken: hold ? "all" : "read",
  });
  for (const { columns, dataset } of repeats ? sources : [])
    columns?.push(...(dataset.columns ?? []).filter((name) => OTHER_INPUTS.test(name)));
  warnOfUnusedOptions(codes, options, context);
  const evaluation = codes.has("overlap") ? await indexEvaluationSets(options, context) : undefined;
  const settings: ScanSettings = {
    ...checkSettings([...codes], model, options),
    model,
    hold,
    repeats,
    assetsFolder: context.environment.assetsFolder,
    maxProblems: options.maxProblems,
    evaluation: evaluation?.index,
  };
  return { sources, data, settings, against: evaluation?.sets };
}

export async function scan(
  { sources, data, settings, filterModel }: ScanPlan,
  onChunk: (chunk: ChunkScan, origin: Origin) => void,
  options: ScanOptions,
  context: JobContext,
): Promise<Scan> {
  const finder = settings.repeats && new RepeatFinder(settings.repeats, await spoolOptions(context));
  const once = new Map<CheckCode, Finding>();
  const places = new RowPlaces();
  // For `check`, that no row can be used is a finding. The pass need keep only its first problem.
  const rules = { ...options, data, maxProblems: 1, mayBeEmpty: !settings.hold };
  const rows = runPass(checkPass, { sources, setup: settings, filterModel }, rules, context);
  try {
    for await (const { result, origin } of rows) {
      for (const finding of result.once)
        if (!once.has(finding.code)) once.set(finding.code, { ...finding, at: rebase(finding.at, origin) });
      places.add(origin, result.lines);
      if (result.fingerprints) finder?.add(result.fingerprints);
      onChunk(result, origin);
    }
    for (const problem of rows.problems) if (problem.code === "filter-undecided") context.warn(problem);
    if (places.numRows === 0) rows.requireUsable();
    return {
      numUsed: rows.numUsed,
      numSkipped: rows.numSkipped,
      once: [...once.values()],
      places,
      repeats: await finder?.find(context),
    };
  } finally {
    finder?.close();
  }
}

async function inputsOf(
  options: ScanOptions,
  context: JobContext,
  needsTokens: boolean,
  needs: TrainingNeeds,
): Promise<Pick<ScanPlan, "sources" | "data"> & Pick<ScanSettings, "model">> {
  if (needsTokens || hasTrainer(options)) return openTraining(options, context, needs);
  const data = requireData(options);
  return { sources: [await openSource({ ...options, data }, context, needs)], data };
}

async function shapeOrNone(dataset: Dataset, options: ShapeOptions): Promise<Shape> {
  try {
    return await shapeOf(dataset, options);
  } catch (error) {
    const isUnreadable = error instanceof InputError && (await dataset.sample([])).every((row) => row.problem);
    if (isUnreadable) return detectShape([]);
    throw error;
  }
}

function warnOfUnusedOptions(codes: ReadonlySet<CheckCode>, options: ScanOptions, context: JobContext): void {
  const { against, againstField, againstConfig, againstSplit, data = "" } = options;
  const warn = (message: string, fix: string): void =>
    context.warn({ code: "unused-option", severity: "warning", message, fix, at: { file: data } });
  if (against.length > 0 && !codes.has("overlap"))
    warn('The evaluation set has no effect, because "overlap" is not among the chosen codes.', "Choose that code too.");
  if (against.length === 0 && (againstField ?? againstConfig ?? againstSplit) !== undefined)
    warn("A column, config or split of an evaluation set is named, but no evaluation set.", "Name the set too.");
}
