import type { DropReason } from "../../contracts/pair-reasons";
import type { PairsOptions } from "../../contracts/pairs";

export type PairingRules = Pick<PairsOptions, "pairing" | "ties" | "minMargin">;

/** Two of a prompt's answers, by their places. */
export interface Match {
  winner: number;
  loser: number;
  margin: number;
  dropped?: DropReason;
}

/** All pairs of more answers than this would be half a million for one prompt: more likely a wrong column. */
export const MAX_ANSWERS_FOR_ALL_PAIRS = 1000;

/** Where only a few pairs are drawn, the others are counted and never made. */
export const MAX_ANSWERS_TO_DRAW_FROM = 20_000;

/** The answers' places, the best first. A higher score is better. */
export function bestFirst(scores: number[]): number[] {
  // Among equals the later answer comes first, which makes the second answer of a kept tie its winner.
  return scores.map((_, place) => place).sort((a, b) => scores[b] - scores[a] || b - a);
}

export function marginBetween(winning: number, losing: number): number {
  // Rounded, or 0.3 against 0.1 would fall short of a minimum margin of 0.2.
  const difference = winning - losing;
  return Number.isInteger(difference) ? difference : Number(difference.toPrecision(12));
}

/** The pairs among answers with these scores, the best answer's first. */
export function pairUp(scores: number[], rules: PairingRules): Match[] {
  const order = bestFirst(scores);
  const match = (winner: number, loser: number): Match => {
    const margin = marginBetween(scores[winner], scores[loser]);
    if (margin === 0) return { winner, loser, margin, dropped: rules.ties === "keep" ? undefined : "tie" };
    return { winner, loser, margin, dropped: margin < rules.minMargin ? "small-margin" : undefined };
  };
  if (order.length < 2) return [];
  switch (rules.pairing) {
    case "best-worst":
      return [match(order[0], order[order.length - 1])];
    case "adjacent":
      return order.slice(1).map((loser, place) => match(order[place], loser));
    case "all":
      return order.flatMap((winner, place) => order.slice(place + 1).map((loser) => match(winner, loser)));
  }
}
