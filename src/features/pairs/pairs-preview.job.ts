import { InputError } from "../../contracts/errors";
import type { pairsPreviewJob, ShownPair } from "../../contracts/pairs";
import type { Source } from "../../core/comparisons/source";
import { isObject, keysOf } from "../../json/value";
import { comparisonsIn, nonEmptySampleOf, openComparisons } from "../../pass/open-comparisons";
import { runPass } from "../../pass/pass";
import type { JobHandler } from "../../worker/context";
import { rulesOf } from "./build";
import { Comparisons } from "./comparisons";
import { Groups } from "./groups";
import { joinScored } from "./join";
import { pairsPass } from "./pairs-pass";
import { showPair } from "./review";
import { selectPairs } from "./select";
import { KEPT } from "./table";

const NUM_SHOWN = 3;
const MOST_ENTRIES = 100_000;

/** Builds from the first rows alone, so a later row may yet contradict a pair that it shows. */
export const run: JobHandler<typeof pairsPreviewJob> = async (options, context) => {
  const dataset = await openComparisons(options, context);
  const sample = await nonEmptySampleOf(dataset, options.data);
  const columns = [...new Set(sample.filter(isObject).flatMap(keysOf))];
  let source: Source;
  try {
    source = comparisonsIn(sample, options);
  } catch (error) {
    if (error instanceof InputError) return { columns, problem: error.problem, pairs: [] };
    throw error;
  }

  const rules = rulesOf(options, sample, source);
  const comparisons = new Comparisons(rules.form, await context.scratchFolder());
  const { table } = comparisons;
  const sources = [{ dataset, reading: source }];
  const firstRows = { ...options, strict: false, mayBeEmpty: true, workers: 1 };
  for await (const { result, origin } of runPass(pairsPass, { sources, setup: { rules } }, firstRows, context)) {
    comparisons.add(result, origin);
    // Whole files of summaries can belong to another split.
    if (result.part.columns.reason.includes(KEPT) || table.size > MOST_ENTRIES) break;
  }
  joinScored(comparisons, { ...options, ...rules });
  const groups = new Groups(table);
  selectPairs(table, groups, { ...options, maxComparisons: options.maxComparisons ?? 0 });
  const isShown = (entry: number): boolean =>
    source.name === "demonstrations" ? table.columns.reason[entry] === KEPT : table.isKeptPair(entry);
  const pairs: ShownPair[] = [];
  for (let group = 0; group < groups.size && pairs.length < NUM_SHOWN; group++) {
    const entries = groups.members(group, isShown).slice(0, NUM_SHOWN - pairs.length);
    pairs.push(...entries.map((entry) => showPair(comparisons, entry)));
  }
  comparisons.spool.close();
  return { columns, source: source.name, pairs };
};
