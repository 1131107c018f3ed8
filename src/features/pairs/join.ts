// Makes the pairs whose answers come from different rows: scored answers, and generations.
import { InputError, setOption } from "../../contracts/errors";
import type { PairsOptions } from "../../contracts/pairs";
import { isSameAnswer } from "../../core/comparisons/generations";
import { MAX_ANSWERS_FOR_ALL_PAIRS, type PairingRules, pairUp } from "../../core/comparisons/pairing";
import type { Comparisons } from "./comparisons";
import { Groups } from "./groups";
import { KEPT, Kind, type PairTable, Reason } from "./table";

/** Pairs the rows that each hold one scored answer to the same prompt. */
export function joinScored(comparisons: Comparisons, rules: PairingRules & Pick<PairsOptions, "keep">): void {
  const { table } = comparisons;
  const groups = new Groups(table);
  for (let group = 0; group < groups.size; group++) {
    const answers = groups.members(group, (entry) => table.columns.kind[entry] === Kind.scored);
    if (rules.pairing === "all" && answers.length > MAX_ANSWERS_FOR_ALL_PAIRS) {
      throw new InputError({
        code: "too-many-answers",
        message: `${answers.length} rows share this prompt, too many to pair each with each.`,
        fix: "Check which column holds the prompt, or choose the adjacent or best-worst pairing.",
        action: setOption("pairing"),
        at: table.positionOf(answers[0]),
      });
    }
    const unpaired = new Set(answers);
    const scores = answers.map((entry) => table.columns.margin[entry]);
    for (const { winner, loser, margin, dropped } of pairUp(scores, rules)) {
      const entry = comparisons.join(answers[winner], answers[loser]);
      const { columns } = table;
      const isIdentical = columns.chosenKey[entry] === columns.rejectedKey[entry] && !rules.keep.includes("identical");
      columns.margin[entry] = margin;
      columns.reason[entry] = dropped ? Reason[dropped] : isIdentical ? Reason.identical : KEPT;
      unpaired.delete(answers[winner]);
      unpaired.delete(answers[loser]);
    }
    for (const entry of unpaired) table.columns.reason[entry] = Reason["no-comparison"];
  }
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
