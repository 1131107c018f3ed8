// Review decisions: one `{format_version, pair, decision}` a line. The last for a pair counts, and null withdraws.
import type { Decision } from "../../contracts/pairs";
import { appendToLog, badLine, readLog } from "./line-log";
import { type PairTable, Reason } from "./table";

export type Decisions = Map<string, Decision>;

const WHAT = "review decisions";

export async function readDecisions(path: string): Promise<Decisions> {
  const decisions: Decisions = new Map();
  for await (const { value, line } of readLog(path, WHAT)) {
    const { pair, decision } = value;
    if (typeof pair !== "string") throw badLine(path, line, WHAT);
    if (decision === null) decisions.delete(pair);
    else if (decision === "keep" || decision === "swap" || decision === "drop") decisions.set(pair, decision);
    else throw badLine(path, line, WHAT);
  }
  return decisions;
}

export function recordDecision(path: string, pair: string, decision: Decision | null): void {
  appendToLog(path, { pair, decision });
}

/** Applied last, so that no decision changes which other pairs are drawn or held out. */
export function applyDecisions(table: PairTable, decisions: Decisions): Record<Decision | "unmatched", number> {
  const counts = { keep: 0, swap: 0, drop: 0 };
  const matched = new Set<string>();
  for (let entry = 0; entry < table.size; entry++) {
    const decision = table.isKeptPair(entry) ? decisions.get(table.idOf(entry)) : undefined;
    if (!decision) continue;
    matched.add(table.idOf(entry));
    counts[decision]++;
    if (decision === "swap") table.columns.isSwapped[entry] = 1;
    if (decision === "drop") table.columns.reason[entry] = Reason.review;
  }
  return { ...counts, unmatched: decisions.size - matched.size };
}
