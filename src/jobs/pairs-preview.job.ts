import { InputError } from "../contracts/errors";
import type { pairsPreviewJob, ShownPair } from "../contracts/pairs";
import { readChunk } from "../core/datasets/read-chunk";
import { Comparisons } from "../core/pairs/comparisons";
import { EntryWriter } from "../core/pairs/entries";
import { Groups } from "../core/pairs/groups";
import { joinScored } from "../core/pairs/join";
import { showPair } from "../core/pairs/review";
import { selectPairs } from "../core/pairs/select";
import type { Source } from "../core/pairs/sources/source";
import { KEPT } from "../core/pairs/table";
import { isObject, keysOf } from "../json/value";
import type { JobHandler } from "./context";
import { rulesOf, sharedSpoolFolder } from "./pairs/build";
import { openComparisons, sampleOf, sourceOf } from "./pairs/open-comparisons";

const NUM_SHOWN = 3;

/** Builds from the first chunk alone, so a later row may yet contradict a pair that it shows. */
export const run: JobHandler<typeof pairsPreviewJob> = async (options, context) => {
  const dataset = await openComparisons(options, context);
  const sample = await sampleOf(dataset, options.data);
  const columns = [...new Set(sample.filter(isObject).flatMap(keysOf))];
  let source: Source;
  try {
    source = sourceOf(sample, options);
  } catch (error) {
    if (error instanceof InputError) return { columns, problem: error.problem, pairs: [] };
    throw error;
  }

  const rules = rulesOf(options, sample, source);
  const comparisons = new Comparisons(rules.form, await sharedSpoolFolder(context));
  const { table } = comparisons;
  for await (const chunk of dataset.chunks()) {
    comparisons.add(new EntryWriter(rules).readBlock(await readChunk(chunk), source));
    if (table.size > 0) break;
  }
  joinScored(comparisons, options);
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
