// Makes the pairs whose answers come from different rows: scored answers, and generations.
import { InputError, setOption } from "../../contracts/errors";
import type { PairsOptions } from "../../contracts/pairs";
import { isSameAnswer } from "../../core/comparisons/generations";
import { MAX_ANSWERS_FOR_ALL_PAIRS, MAX_ANSWERS_TO_DRAW_FROM, pairUp } from "../../core/comparisons/pairing";
import type { Comparisons } from "./comparisons";
import { type Answers, drawPairs, type RankedPair } from "./draw";
import type { EntryRules } from "./entries";
import { Groups } from "./groups";
import { lowestLots } from "./lots";
import { KEPT, Kind, type PairTable, Reason } from "./table";

/** Up to here, to make all the pairs costs less than to draw. */
const FEW_ANSWERS = 4;

export type JoinRules = EntryRules &
  Pick<PairsOptions, "seed" | "maxComparisons"> & {
    /** The dropped pairs are to be looked at, so each gets an entry where that is possible. */
    listsDropped?: boolean;
  };

/** Pairs scored answers: those of the rows that share a prompt, or those that one row lists. */
export function joinScored(comparisons: Comparisons, rules: JoinRules): void {
  const { table } = comparisons;
  const groups = new Groups(table);
  const lists = listsOf(table);
  for (let group = 0; group < groups.size; group++) {
    const answers = groups.members(group, (entry) => table.columns.kind[entry] === Kind.scored);
    const unpaired = new Set(answers);
    for (const { winner, loser } of joinAnswers(comparisons, answers, rules)) {
      unpaired.delete(answers[winner]);
      unpaired.delete(answers[loser]);
    }
    for (const entry of unpaired) table.columns.reason[entry] = Reason["no-comparison"];
  }
  for (const { start, size, sharesPrompt } of lists) {
    const answers = Array.from({ length: size }, (_, place) => start + place);
    // The pairs of several rows vote together.
    joinAnswers(comparisons, answers, sharesPrompt ? { ...rules, drawsPairs: false } : rules);
  }
}

/** The entries of one row's answers. */
interface List {
  start: number;
  size: number;
  sharesPrompt: boolean;
}

function listsOf(table: PairTable): List[] {
  const { kind, row, promptKey, promptKey2 } = table.columns;
  const lists: List[] = [];
  const byPrompt = new Map<string, List>();
  for (let start = 0; start < table.size; start++) {
    if (kind[start] !== Kind.listed) continue;
    if (start === 0 || row[start - 1] !== row[start]) {
      const prompt = `${promptKey[start]} ${promptKey2[start]}`;
      const earlier = byPrompt.get(prompt);
      if (earlier) earlier.sharesPrompt = true;
      lists.push({ start, size: 0, sharesPrompt: earlier !== undefined });
      byPrompt.set(prompt, lists[lists.length - 1]);
    }
    lists[lists.length - 1].size++;
  }
  return lists;
}

function joinAnswers(comparisons: Comparisons, entries: number[], rules: JoinRules): RankedPair[] {
  const { table } = comparisons;
  const { margin, chosenKey, reason, kind, promptKey } = table.columns;
  if (
    rules.pairing === "all" &&
    entries.length > (rules.drawsPairs ? MAX_ANSWERS_TO_DRAW_FROM : MAX_ANSWERS_FOR_ALL_PAIRS)
  ) {
    throw new InputError({
      code: "too-many-answers",
      message: `This prompt has ${entries.length} answers, too many to pair each with each.`,
      fix: "Check which column holds the prompt, or choose the adjacent or best-worst pairing.",
      action: setOption("pairing"),
      at: table.positionOf(entries[0]),
    });
  }
  const answers: Answers = {
    scores: entries.map((entry) => margin[entry]),
    keys: entries.map((entry) => chosenKey[entry]),
    isEmpty: entries.map((entry) => reason[entry] === Reason.empty),
  };
  const isDrawn = rules.drawsPairs && entries.length > (rules.listsDropped ? MAX_ANSWERS_FOR_ALL_PAIRS : FEW_ANSWERS);
  const pairs = isDrawn
    ? drawPairs(answers, rules, {
        choose: (count) => lowestLots(rules.seed, promptKey[entries[0]], count, rules.maxComparisons ?? count),
        // An unused row is counted under the reason of its first pair.
        numShown: kind[entries[0]] === Kind.scored ? entries.length - 1 : 1,
        numUnlisted: table.numUnlisted,
      })
    : allPairs(answers, rules);
  for (const pair of pairs) {
    const entry = comparisons.join(entries[pair.winner], entries[pair.loser]);
    table.columns.margin[entry] = pair.margin;
    table.columns.reason[entry] = pair.reason;
  }
  return pairs;
}

function allPairs({ scores, keys, isEmpty }: Answers, rules: JoinRules): RankedPair[] {
  return pairUp(scores, rules).map(({ winner, loser, margin, dropped }) => {
    const isIdentical = keys[winner] === keys[loser] && !rules.keep.includes("identical");
    const reason = dropped ?? (isEmpty[winner] || isEmpty[loser] ? "empty" : isIdentical ? "identical" : undefined);
    return { winner, loser, margin, reason: reason ? Reason[reason] : KEPT };
  });
}

/**
 * The entries whose chosen answers a prompt's generations lose to: every demonstration, or else the first winner of a
 * comparison that lost none.
 */
export function referencesOf(table: PairTable, groups: Groups, group: number): number[] {
  const { kind, chosenKey, rejectedKey } = table.columns;
  const demonstrations = groups.members(group, (entry) => kind[entry] === Kind.demonstration);
  if (demonstrations.length > 0) return demonstrations;
  const pairs = groups.members(group, (entry) => table.isKeptPair(entry));
  const losers = new Set(pairs.map((entry) => rejectedKey[entry]));
  return pairs.filter((entry) => !losers.has(chosenKey[entry])).slice(0, 1);
}

/** Pairs each prompt's generations with its references. Gives the number of generations with no such prompt. */
export function joinGenerations(comparisons: Comparisons): number {
  const { table } = comparisons;
  const groups = new Groups(table);
  let { numUnmatched } = groups;
  for (let group = 0; group < groups.size; group++) {
    const { kind, file, row } = table.columns;
    // A server's answers come in any order.
    const generations = groups
      .members(group, (entry) => kind[entry] === Kind.generation)
      .sort((a, b) => file[a] - file[b] || row[a] - row[b]);
    const references = referencesOf(table, groups, group);
    if (references.length === 0) numUnmatched += generations.length;
    for (const reference of references) {
      if (generations.length === 0 && table.columns.kind[reference] === Kind.demonstration) {
        table.columns.reason[reference] = Reason["no-generation"];
      }
      for (const generation of generations) {
        const entry = comparisons.join(reference, generation);
        const { chosen, rejected } = comparisons.pairOf(entry);
        const isSame = isSameAnswer(chosen, rejected);
        table.columns.reason[entry] =
          table.columns.reason[generation] || (isSame ? Reason["identical-generation"] : KEPT);
      }
    }
  }
  return numUnmatched;
}
