// The pass over a dataset that `check` and `clean` share.

import type { Finding, ScanOptions } from "../../contracts/check";
import { CHECK_CODES, type CheckCode } from "../../contracts/check-codes";
import { InputError } from "../../contracts/errors";
import { type Origin, rebase } from "../../contracts/problem-log";
import type { TokenizerInfo } from "../../contracts/tokenizer";
import { RepeatFinder, type Repeats } from "../../core/checks/repeats/finder";
import { RowPlaces } from "../../core/checks/row-places";
import type { SpillOptions } from "../../core/checks/spill";
import type { Dataset } from "../../core/datasets/dataset";
import { detectShape, type Shape } from "../../core/records/shape";
import { loadModel } from "../../model/load";
import { shapeOf } from "../../pass/source";
import type { JobContext } from "../../worker/context";
import { mapChunks } from "../../worker/pool";
import { type CheckSetup, checkTask } from "./check.task";
import type { ChunkScan, ScanSettings } from "./chunk";
import { indexEvaluationSets } from "./read-evaluation";

export interface Scan {
  shape: Shape;
  tokenizer?: TokenizerInfo;
  numSkipped: number;
  /** Faults of the tokenizer and template. */
  once: Finding[];
  places: RowPlaces;
  repeats?: Repeats;
}

export interface ScanRequest extends Pick<ScanSettings, "hold"> {
  dataset: Dataset;
  codes: ReadonlySet<CheckCode>;
  beforeRows?(): Promise<void>;
  onChunk(chunk: ChunkScan, origin: Origin): void;
}

export async function spillOptions(context: JobContext): Promise<SpillOptions> {
  return { folder: await context.scratchFolder(), memoryInBytes: 64 << 20 };
}

export async function scan(request: ScanRequest, options: ScanOptions, context: JobContext): Promise<Scan> {
  const { dataset } = request;
  const setup = await setUp(request, options, context);
  await request.beforeRows?.();
  const { shape, repeats: repeatSettings } = setup.settings;
  const finder = repeatSettings && new RepeatFinder(repeatSettings, await spillOptions(context));
  const once = new Map<CheckCode, Finding>();
  const places = new RowPlaces();
  let numSkipped = 0;
  try {
    const work = { task: checkTask, setup, dataset, workers: options.workers };
    for await (const { result, origin } of mapChunks(work, context)) {
      const { firstUnusable, fingerprints } = result;
      if (options.strict && firstUnusable)
        throw new InputError({ ...firstUnusable, at: rebase(firstUnusable.at, origin) });
      for (const finding of result.once)
        if (!once.has(finding.code)) once.set(finding.code, { ...finding, at: rebase(finding.at, origin) });
      numSkipped += result.numSkipped;
      places.add(origin, result.lines);
      if (fingerprints) finder?.add(fingerprints);
      request.onChunk(result, origin);
    }
    if (places.numRows === 0)
      throw new InputError({ code: "no-usable-row", message: "There are no rows.", at: { file: options.data } });
    const repeats = await finder?.find(context);
    return { shape, tokenizer: setup.model?.tokenizer.info, numSkipped, once: [...once.values()], places, repeats };
  } finally {
    finder?.close();
  }
}

async function setUp(
  { dataset, codes, hold }: ScanRequest,
  options: ScanOptions,
  context: JobContext,
): Promise<CheckSetup> {
  // That no row can be read is a finding here, and no reason to stop.
  const isReadable = (await dataset.sample()).some((row) => !row.problem);
  const shape = isReadable ? await shapeOf(dataset, options) : detectShape([]);
  const model = [...codes].some((code) => CHECK_CODES[code].needsTokens)
    ? await loadModel(options, context)
    : undefined;
  const near = { threshold: options.nearDuplicateThreshold, gramLength: options.nearDuplicateNgram };
  const tokenizerName = model?.tokenizer.info.name ?? "";
  const settings: ScanSettings = {
    shape,
    hold,
    codes: [...codes],
    maxProblems: options.maxProblems,
    maxLength: options.maxLength ?? model?.tokenizer.config.modelMaxLength,
    overflow: options.overflow,
    trainsAll: options.trainOn === "all",
    tokenizerName,
    templateName: options.template ?? tokenizerName,
    templateSource: model?.templates.map(({ source }) => source).join("") ?? "",
    evaluation: codes.has("overlap") ? await indexEvaluationSets(options, context) : undefined,
    repeats: codes.has("near-duplicate") ? { near } : codes.has("duplicate") ? {} : undefined,
  };
  return { settings, model };
}
