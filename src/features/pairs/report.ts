import type { DropReason } from "../../contracts/pair-reasons";
import type { PairsReport } from "../../contracts/pairs";
import { Cut, KEPT, Kind, type PairTable, Reason, reasonName } from "./table";

const MAX_MARGIN_BINS = 12;
const USED = 255;

/** Whether the entry is a comparison that is left out. A generation or a listed answer counts through its pairs. */
export function isDropped(table: PairTable, entry: number): boolean {
  const { reason, kind } = table.columns;
  return reason[entry] !== KEPT && kind[entry] !== Kind.generation && kind[entry] !== Kind.listed;
}

/** By row number: `USED`, or the reason of the row's first comparison. */
export function rowOutcomes(table: PairTable, numRows: number): Uint8Array {
  const { row, otherRow, reason } = table.columns;
  const outcomes = new Uint8Array(numRows + 1);
  for (let entry = 0; entry < table.size; entry++) {
    if (table.isKeptPair(entry)) {
      outcomes[row[entry]] = outcomes[otherRow[entry]] = USED;
    } else if (isDropped(table, entry)) {
      outcomes[row[entry]] ||= reason[entry];
      outcomes[otherRow[entry]] ||= reason[entry];
    }
  }
  return outcomes;
}

function byReason(counts: Float64Array): Partial<Record<DropReason, number>> {
  const codes = Object.values(Reason).filter((code) => counts[code] > 0);
  return Object.fromEntries(codes.map((code) => [reasonName(code), counts[code]]));
}

type Accounts = Pick<
  PairsReport,
  "num_pairs" | "dropped" | "num_comparisons" | "num_rows" | "num_rows_used" | "dropped_rows"
>;

export function accountsOf(table: PairTable, numRows: number): Accounts {
  const [entries, rows] = [table.numUnlisted.slice(), new Float64Array(256)];
  for (let entry = 0; entry < table.size; entry++) {
    if (table.isKeptPair(entry) || isDropped(table, entry)) entries[table.columns.reason[entry]]++;
  }
  for (const outcome of rowOutcomes(table, numRows).subarray(1)) rows[outcome]++;
  return {
    num_pairs: entries[KEPT],
    dropped: byReason(entries),
    num_comparisons: entries.reduce((sum, count) => sum + count),
    num_rows: numRows,
    num_rows_used: rows[USED],
    dropped_rows: byReason(rows),
  };
}

function* keptPairs(table: PairTable): Generator<number> {
  for (let entry = 0; entry < table.size; entry++) if (table.isKeptPair(entry)) yield entry;
}

export function lengthBiasOf(table: PairTable): PairsReport["length_bias"] {
  const { chosenLength, rejectedLength, isSwapped } = table.columns;
  let [longer, shorter, same, chosenSum, rejectedSum] = [0, 0, 0, 0, 0];
  for (const entry of keptPairs(table)) {
    const chosen = (isSwapped[entry] ? rejectedLength : chosenLength)[entry];
    const rejected = (isSwapped[entry] ? chosenLength : rejectedLength)[entry];
    if (chosen > rejected) longer++;
    else if (chosen < rejected) shorter++;
    else same++;
    chosenSum += chosen;
    rejectedSum += rejected;
  }
  return {
    num_chosen_longer: longer,
    num_rejected_longer: shorter,
    num_same_length: same,
    longer_wins_share: longer + shorter === 0 ? null : longer / (longer + shorter),
    mean_chosen_length: chosenSum / (longer + shorter + same),
    mean_rejected_length: rejectedSum / (longer + shorter + same),
  };
}

/** A swap overrules the scores, so the pair has no margin. */
export function marginOf(table: PairTable, entry: number): number {
  return table.columns.isSwapped[entry] ? NaN : table.columns.margin[entry];
}

/** A bin for each margin if they are few, else bins of equal width. */
export function marginsOf(table: PairTable): PairsReport["margins"] {
  const all = new Float64Array(table.size).fill(NaN);
  for (const entry of keptPairs(table)) all[entry] = marginOf(table, entry);
  const margins = all.filter((margin) => !Number.isNaN(margin)).sort();
  const numDistinct = margins.filter((margin, place) => margin !== margins[place - 1]).length;
  const width = (margins[margins.length - 1] - margins[0]) / MAX_MARGIN_BINS;
  const binOf = (margin: number): number =>
    numDistinct <= MAX_MARGIN_BINS ? margin : Math.min(Math.floor((margin - margins[0]) / width), MAX_MARGIN_BINS - 1);
  const bins: PairsReport["margins"] = [];
  for (const margin of margins) {
    const last = bins.at(-1);
    if (last && binOf(last.from) === binOf(margin)) {
      last.to = margin;
      last.count++;
    } else bins.push({ from: margin, to: margin, count: 1 });
  }
  return bins;
}

export function cutCountsOf(table: PairTable): { num_cut: number; num_identical: number } {
  const counts = { num_cut: 0, num_identical: 0 };
  for (const entry of keptPairs(table)) {
    if (table.columns.cut[entry] !== Cut.none) counts.num_cut++;
    if (table.columns.cut[entry] === Cut.identical) counts.num_identical++;
  }
  return counts;
}

export function modelsOf(table: PairTable): { name: string; num_pairs: number }[] {
  const counts = new Float64Array(table.names.length);
  for (const entry of keptPairs(table)) counts[table.columns.model[entry]]++;
  return table.names
    .map((name, place) => ({ name, num_pairs: counts[place] }))
    .filter((model) => model.name && model.num_pairs);
}
