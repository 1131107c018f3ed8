// The drops that need all of a prompt's pairs at once, and the choice of validation prompts.
import type { PairsOptions } from "../../contracts/pairs";
import type { Groups } from "./groups";
import { lotOf, lowestLots } from "./lots";
import { Cut, type PairTable, Reason } from "./table";

export type SelectionRules = Pick<PairsOptions, "keep" | "seed" | "dropIdenticalAfterCut"> & { maxComparisons: number };

/** Of the votes on two answers, the majority's first is kept. With no majority there is no preference. */
function settleVotes(table: PairTable, pairs: number[], keep: SelectionRules["keep"]): void {
  const { chosenKey, rejectedKey, reason } = table.columns;
  const votes = new Map<string, { count: number; first: number }>();
  const ballots = pairs.map((entry) => {
    const name = `${chosenKey[entry]} ${rejectedKey[entry]}`;
    const vote = votes.get(name) ?? { count: 0, first: entry };
    vote.count++;
    votes.set(name, vote);
    return vote;
  });
  pairs.forEach((entry, place) => {
    const vote = ballots[place];
    const against = votes.get(`${rejectedKey[entry]} ${chosenKey[entry]}`);
    const isOutvoted = against !== undefined && against !== vote && against.count >= vote.count;
    if (isOutvoted && !keep.includes("contradictory")) reason[entry] = Reason.contradictory;
    else if (vote.first !== entry && !keep.includes("repeated")) reason[entry] = Reason.repeated;
  });
}

export function selectPairs(table: PairTable, groups: Groups, rules: SelectionRules): void {
  const { promptKey, reason, cut } = table.columns;
  const isKept = (entry: number): boolean => table.isKeptPair(entry);
  for (let group = 0; group < groups.size; group++) {
    const pairs = groups.members(group, isKept);
    if (pairs.length > 1) settleVotes(table, pairs, rules.keep);
    if (rules.dropIdenticalAfterCut) {
      for (const entry of pairs.filter(isKept))
        if (cut[entry] === Cut.identical) reason[entry] = Reason["identical-after-cut"];
    }
    if (rules.maxComparisons === 0 || pairs.length <= rules.maxComparisons) continue;
    const kept = pairs.filter(isKept);
    const drawn = new Set(lowestLots(rules.seed, promptKey[pairs[0]], kept.length, rules.maxComparisons));
    for (const [place, entry] of kept.entries()) if (!drawn.has(place)) reason[entry] = Reason["over-limit"];
  }
}

/** Marks the groups that are held out: that share of the prompts with pairs, at least one and never all. */
export function chooseValidation(table: PairTable, groups: Groups, share: number, seed: number): Uint8Array {
  const { promptKey, promptKey2 } = table.columns;
  const lots = new Float64Array(groups.size).fill(Infinity);
  let numPrompts = 0;
  for (let group = 0; group < groups.size; group++) {
    const [entry] = groups.members(group, (member) => table.isKeptPair(member));
    if (entry === undefined) continue;
    lots[group] = lotOf(seed, promptKey[entry]) + promptKey2[entry] / 2 ** 48;
    numPrompts++;
  }
  const wanted = Math.min(Math.max(Math.round(share * numPrompts), 1), numPrompts - 1);
  const highest = wanted > 0 ? lots.toSorted()[wanted - 1] : -1;
  return Uint8Array.from(lots, (lot) => Number(lot <= highest));
}
