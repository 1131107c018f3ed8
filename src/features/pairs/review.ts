// Which comparisons stand behind a number of the report, and how one is shown.
import type { PairFilter, ShownPair } from "../../contracts/pairs";
import { plainText } from "../../core/comparisons/pair";
import type { Comparisons } from "./comparisons";
import type { Decisions } from "./decisions";
import type { Groups } from "./groups";
import { isDropped, rowOutcomes } from "./report";
import { Cut, Kind, type PairTable, Reason, reasonName } from "./table";

/** For a table to which no decision has been applied. Kept pairs come in the output's order. */
export function entriesBehind(
  filter: PairFilter,
  { table, groups, numRows }: { table: PairTable; groups: Groups; numRows: number },
  decisions: Decisions,
): number[] {
  if (filter.kind === "dropped" && filter.reason !== "review") {
    const { reason, row } = table.columns;
    const outcomes = filter.wholeRows ? rowOutcomes(table, numRows) : undefined;
    const entries: number[] = [];
    for (let entry = 0; entry < table.size; entry++) {
      const isMatch = isDropped(table, entry) && reason[entry] === Reason[filter.reason];
      if (isMatch && (!outcomes || outcomes[row[entry]] === reason[entry])) entries.push(entry);
    }
    return entries;
  }
  const passes = testOf(filter, table, decisions);
  const test = (entry: number): boolean => table.isKeptPair(entry) && passes(entry);
  return Array.from({ length: groups.size }, (_, group) => groups.members(group, test)).flat();
}

function testOf(filter: PairFilter, table: PairTable, decisions: Decisions): (entry: number) => boolean {
  const { chosenLength, rejectedLength, cut, margin, model } = table.columns;
  const decisionOf = (entry: number): string | undefined =>
    decisions.size > 0 ? decisions.get(table.idOf(entry)) : undefined;
  const written = (test: (entry: number) => boolean) => (entry: number) => test(entry) && decisionOf(entry) !== "drop";
  const lead = (entry: number): number =>
    (chosenLength[entry] - rejectedLength[entry]) * (decisionOf(entry) === "swap" ? -1 : 1);
  switch (filter.kind) {
    case "all":
      return () => true;
    case "written":
      return written(() => true);
    case "dropped":
      return (entry) => decisionOf(entry) === "drop";
    case "decided":
      return (entry) => decisionOf(entry) === filter.decision;
    case "chosen-longer":
      return written((entry) => lead(entry) > 0);
    case "rejected-longer":
      return written((entry) => lead(entry) < 0);
    case "same-length":
      return written((entry) => lead(entry) === 0);
    case "cut":
      return written((entry) => cut[entry] !== Cut.none);
    case "identical-after-cut":
      return written((entry) => cut[entry] === Cut.identical);
    case "margin":
      return written(
        (entry) => margin[entry] >= filter.from && margin[entry] <= filter.to && decisionOf(entry) !== "swap",
      );
    case "model":
      return written((entry) => table.names[model[entry]] === filter.name);
  }
}

export function showPair(comparisons: Comparisons, entry: number, decisions?: Decisions): ShownPair {
  const { table } = comparisons;
  const { margin, model, reason, kind } = table.columns;
  const { prompt, chosen, rejected } = comparisons.pairOf(entry);
  const id = table.idOf(entry);
  return {
    id,
    at: table.positionOf(entry),
    prompt: plainText(prompt),
    turns:
      typeof prompt === "string" || prompt.length < 2
        ? undefined
        : prompt.map((turn) => ({ role: turn.role, text: plainText([turn]) })),
    chosen: plainText(chosen),
    rejected: plainText(rejected),
    margin: kind[entry] !== Kind.pair || Number.isNaN(margin[entry]) ? undefined : margin[entry],
    model: table.names[model[entry]] || undefined,
    dropped: reasonName(reason[entry]),
    decision: table.isKeptPair(entry) ? decisions?.get(id) : undefined,
  };
}
