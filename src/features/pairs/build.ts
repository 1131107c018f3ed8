// From DATA to a table in which every comparison is kept or has its reason, before review decisions apply.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { InputError, refuseOption, setOption } from "../../contracts/errors";
import { DEFAULT_PAIRS_PER_SUMMARIZED_TEXT } from "../../contracts/pair-reasons";
import type { PairsOptions, PairsReport } from "../../contracts/pairs";
import type { ProblemLog } from "../../contracts/problem-log";
import { detectGenerations, formOfSource, type GenerationSource, type Source } from "../../core/comparisons/source";
import { DEFAULT_SUMMARY_SPLIT } from "../../core/comparisons/summaries";
import type { Dataset } from "../../core/datasets/dataset";
import type { Json } from "../../json/value";
import { openInput } from "../../pass/input";
import { comparisonsIn, nonEmptySampleOf, openComparisons } from "../../pass/open-comparisons";
import { runPass } from "../../pass/pass";
import { detectIn } from "../../pass/source";
import type { JobContext } from "../../worker/context";
import { Comparisons } from "./comparisons";
import { type CutSetup, startCutCheck } from "./cut-check";
import type { EntryRules } from "./entries";
import { Groups } from "./groups";
import { joinGenerations, joinScored } from "./join";
import { pairsPass } from "./pairs-pass";
import { selectPairs } from "./select";
import type { PairTable } from "./table";

export interface Inputs {
  dataset: Dataset;
  source: Source;
  sample: Json[];
  rules: EntryRules;
  generations?: { dataset: Dataset; source: GenerationSource };
  cut?: CutSetup;
}

export interface Build {
  comparisons: Comparisons;
  table: PairTable;
  groups: Groups;
  numRows: number;
  log: ProblemLog;
  negatives?: Omit<NonNullable<PairsReport["negatives"]>, "models">;
}

export function decisionsPathOf({ decisions, data, out }: PairsOptions): string {
  return decisions === undefined
    ? `${resolve(data !== "-" && existsSync(data) ? data : out)}.review`
    : resolve(decisions);
}

export function rulesOf(options: Omit<PairsOptions, "out" | "force">, sample: Json[], source: Source): EntryRules {
  const { pairing, ties, minMargin, split, confThreshold, promptSuffix, keep } = options;
  const needsAllPairs = options.dropIdenticalAfterCut || options.generations !== undefined || options.server;
  const drawsPairs = pairing === "all" && Boolean(options.maxComparisons) && !needsAllPairs;
  const rules = { pairing, ties, minMargin, split, confThreshold, promptSuffix, keep, drawsPairs };
  return { ...rules, form: formOfSource(sample, source, rules) };
}

/** Opens all that a build reads, so that a fault in any of it shows before the work starts. */
export async function openInputs(options: PairsOptions, context: JobContext): Promise<Inputs> {
  const { data, maxLength, generations, server } = options;
  if (options.dropIdenticalAfterCut && maxLength === undefined) {
    const message = "Dropping pairs that are identical after the cut needs the length that the trainer cuts to.";
    refuseOption(message, undefined, setOption("maxLength"));
  }
  const dataset = await openComparisons(options, context);
  const sample = await nonEmptySampleOf(dataset, data);
  const source = comparisonsIn(sample, options);
  if (source.name === "demonstrations" && !generations && !server) {
    throw new InputError({
      code: "no-comparisons",
      message: "Each row has one answer, so there is nothing to compare it with.",
      fix: "Take rejected answers from a server or a file of generations, or say which columns hold the answers.",
      action: setOption("map"),
      at: { file: data },
    });
  }
  const inputs: Inputs = { dataset, source, sample, rules: rulesOf(options, sample, source) };
  if (generations !== undefined) {
    const dataset = await openInput({ data: generations }, context);
    const rows = await nonEmptySampleOf(dataset, generations);
    inputs.generations = { dataset, source: detectIn(generations, () => detectGenerations(rows, options.model)) };
  }
  if (maxLength !== undefined) {
    const { loadModel } = await import("../../model/load");
    const model = await loadModel({ ...options, trainOn: "all" }, context);
    inputs.cut = { model, form: options.form ?? inputs.rules.form, maxLength };
  }
  return inputs;
}

function requireSplit(options: PairsOptions, numRows: number, otherSplits: Map<string, number>): void {
  const numOthers = [...otherSplits.values()].reduce((sum, count) => sum + count, 0);
  if (numOthers === 0 || numOthers < numRows) return;
  const names = [...otherSplits].sort().map(([name, count]) => `${name} (${count})`);
  throw new InputError({
    code: "empty-split",
    message: `No row is in the split ${options.split ?? DEFAULT_SUMMARY_SPLIT}.`,
    fix: `Choose one that has rows: ${names.join(", ")}.`,
    action: setOption("split"),
    at: { file: options.data },
  });
}

/** With `isOffline`, a server's generations come from the journal alone. */
export async function buildPairs(
  inputs: Inputs,
  options: PairsOptions,
  context: JobContext,
  { spoolFolder, isOffline, listsDropped }: { spoolFolder: string; isOffline: boolean; listsDropped?: boolean },
): Promise<Build> {
  const { source, rules, generations, cut } = inputs;
  const comparisons = new Comparisons(rules.form, spoolFolder);
  const { table } = comparisons;
  const otherSplits = new Map<string, number>();
  const log = runPass(
    pairsPass,
    { sources: [{ dataset: inputs.dataset, reading: source }], setup: { rules, cut } },
    options,
    context,
  );
  for await (const { result, origin } of log) {
    comparisons.add(result, origin);
    for (const [name, count] of result.otherSplits) otherSplits.set(name, (otherSplits.get(name) ?? 0) + count);
  }
  requireSplit(options, log.numUsed, otherSplits);
  const numRead = table.size;
  if (source.name === "scored" || source.name === "unpaired")
    joinScored(comparisons, { ...options, ...rules, listsDropped });

  let negatives: Build["negatives"];
  if (generations || options.server) {
    const sources = generations && [{ dataset: generations.dataset, reading: generations.source }];
    const read = sources
      ? runPass(pairsPass, { sources, setup: { rules } }, { ...options, mayBeEmpty: true }, context)
      : [];
    for await (const { result, rows, origin } of read) {
      log.absorb(rows, origin);
      comparisons.add(result, origin);
    }
    const { generateNegatives } = await import("./negatives");
    const generated = options.server
      ? await generateNegatives(comparisons, { ...options, server: options.server, rules, log, isOffline }, context)
      : { num_generated: 0, num_resumed: 0 };
    negatives = { ...generated, num_unmatched: joinGenerations(comparisons) };
  }
  if (cut && table.size > numRead) {
    const checkCut = await startCutCheck(cut);
    for (let entry = numRead; entry < table.size; entry++) {
      if (table.isKeptPair(entry)) table.columns.cut[entry] = checkCut(comparisons.pairOf(entry));
      context.progress({ phase: "Measuring pairs", done: entry - numRead, total: table.size - numRead, unit: "steps" });
    }
  }

  const groups = new Groups(table);
  const defaultLimit = source.name === "summarize-from-feedback" ? DEFAULT_PAIRS_PER_SUMMARIZED_TEXT : 0;
  selectPairs(table, groups, { ...options, maxComparisons: options.maxComparisons ?? defaultLimit });
  return { comparisons, table, groups, numRows: log.numSeen, log, negatives };
}
