// Draws a few of all the pairs among one prompt's answers, and counts the others without making them. It gives what
// `pairUp` and then `selectPairs` would, which are its obvious twins.
//
// Answers go by their rank, the best first, and pairs in the order of winner and then loser. The scores alone sort one
// winner's losers into three runs: ties, small margins and the rest. Only a pair with an odd answer, which is empty or
// stands twice, has to be looked at.
import type { PairsOptions } from "../../contracts/pairs";
import { bestFirst, marginBetween } from "../../core/comparisons/pairing";
import { KEPT, Reason } from "./table";

export interface Answers {
  scores: number[];
  /** Equal for equal texts. */
  keys: number[];
  isEmpty: boolean[];
}

/** Two answers by their places in `Answers`. */
export interface RankedPair {
  winner: number;
  loser: number;
  margin: number;
  reason: number;
}

type Rules = Pick<PairsOptions, "ties" | "minMargin" | "keep">;

class Ranking {
  readonly order: number[];
  /** The ranks of each text. */
  readonly texts: number[][];
  private readonly scores: number[];
  private readonly isEmpty: boolean[];
  /** For each rank, the best rank that has its text. */
  private readonly textOf: number[] = [];
  private readonly isOdd: boolean[] = [];
  private readonly all: number[];
  private readonly odd: number[];
  private readonly tiesEnd: number[] = [];
  private readonly smallEnd: number[] = [];
  /** By the other text: how often the text last counted beats it and loses to it, and the first pair that beats it. */
  private readonly wins: number[];
  private readonly losses: number[];
  private readonly firstWin: number[];
  private readonly reasons: Record<"tie" | Rules["keep"][number], number>;

  constructor({ scores, keys, isEmpty }: Answers, { ties, minMargin, keep }: Rules) {
    this.order = bestFirst(scores);
    this.scores = this.order.map((place) => scores[place]);
    this.isEmpty = this.order.map((place) => isEmpty[place]);
    this.all = this.order.map((_, rank) => rank);
    const ranksByKey = new Map<number, number[]>(keys.map((key) => [key, []]));
    for (const rank of this.all) ranksByKey.get(keys[this.order[rank]])?.push(rank);
    this.texts = [...ranksByKey.values()];
    let [tiesEnd, smallEnd] = [0, 0];
    for (const rank of this.all) {
      const ranks = ranksByKey.get(keys[this.order[rank]]) as number[];
      this.textOf.push(ranks[0]);
      this.isOdd.push(ranks.length > 1 || this.isEmpty[rank]);
      while (tiesEnd < scores.length && this.scores[tiesEnd] >= this.scores[rank]) tiesEnd++;
      smallEnd = Math.max(smallEnd, tiesEnd);
      while (minMargin > 0 && smallEnd < scores.length && this.margin(rank, smallEnd) < minMargin) smallEnd++;
      this.tiesEnd.push(tiesEnd);
      this.smallEnd.push(smallEnd);
    }
    this.odd = this.all.filter((rank) => this.isOdd[rank]);
    [this.wins, this.losses, this.firstWin] = [0, 1, 2].map(() => scores.map(() => 0));
    const unlessKept = (name: Rules["keep"][number]): number => (keep.includes(name) ? KEPT : Reason[name]);
    this.reasons = {
      tie: ties === "keep" ? KEPT : Reason.tie,
      empty: unlessKept("empty"),
      identical: unlessKept("identical"),
      contradictory: unlessKept("contradictory"),
      repeated: unlessKept("repeated"),
    };
  }

  margin(winner: number, loser: number): number {
    return marginBetween(this.scores[winner], this.scores[loser]);
  }

  /** Call it with a text's ranks before asking about the pairs that they win. */
  countVotes(ranks: number[]): void {
    const { wins, losses, firstWin, textOf } = this;
    const others = this.oddPartners(ranks[0]);
    for (const other of others) wins[other] = losses[other] = 0;
    for (const rank of ranks) {
      for (const other of others) {
        if (other === rank || this.beforeVotes(Math.min(rank, other), Math.max(rank, other)) !== KEPT) continue;
        if (other < rank) losses[textOf[other]]++;
        else if (wins[textOf[other]]++ === 0) firstWin[textOf[other]] = rank * textOf.length + other;
      }
    }
  }

  reason(winner: number, loser: number): number {
    const reason = this.beforeVotes(winner, loser);
    if (reason !== KEPT || !(this.isOdd[winner] || this.isOdd[loser])) return reason;
    const text = this.textOf[loser];
    const isOutvoted = text !== this.textOf[winner] && this.losses[text] >= this.wins[text];
    if (isOutvoted && this.reasons.contradictory !== KEPT) return this.reasons.contradictory;
    return this.firstWin[text] === winner * this.textOf.length + loser ? KEPT : this.reasons.repeated;
  }

  /** Adds a winner's pairs to the counts by reason. */
  tally(winner: number, counts: Float64Array): void {
    counts[this.reasons.tie] += this.tiesEnd[winner] - winner - 1;
    counts[Reason["small-margin"]] += this.smallEnd[winner] - this.tiesEnd[winner];
    counts[KEPT] += this.order.length - this.smallEnd[winner];
    for (const loser of this.oddPartners(winner)) {
      if (loser <= winner) continue;
      counts[this.byScores(winner, loser)]--;
      counts[this.reason(winner, loser)]++;
    }
  }

  private oddPartners(rank: number): number[] {
    return this.isOdd[rank] ? this.all : this.odd;
  }

  private byScores(winner: number, loser: number): number {
    if (loser >= this.smallEnd[winner]) return KEPT;
    return loser < this.tiesEnd[winner] ? this.reasons.tie : Reason["small-margin"];
  }

  private beforeVotes(winner: number, loser: number): number {
    return (
      this.byScores(winner, loser) ||
      (this.isEmpty[winner] || this.isEmpty[loser] ? this.reasons.empty : KEPT) ||
      (this.textOf[winner] === this.textOf[loser] ? this.reasons.identical : KEPT)
    );
  }
}

export interface Drawing {
  /** Which of that many usable pairs to keep, by their places. */
  choose(count: number): number[];
  /** How many of the best answer's pairs are given even if they are dropped. */
  numShown: number;
  /** By reason, the pairs that are not given. It is added to. */
  numUnlisted: Float64Array;
}

export function drawPairs(answers: Answers, rules: Rules, { choose, numShown, numUnlisted }: Drawing): RankedPair[] {
  const ranking = new Ranking(answers, rules);
  const { order, texts } = ranking;
  // Where each winner's usable pairs begin among all.
  const starts = new Array<number>(order.length + 1).fill(0);
  for (const ranks of texts) {
    ranking.countVotes(ranks);
    for (const winner of ranks) {
      ranking.tally(winner, numUnlisted);
      starts[winner + 1] = numUnlisted[KEPT];
      numUnlisted[KEPT] = 0;
    }
  }
  for (let winner = 0; winner < order.length; winner++) starts[winner + 1] += starts[winner];
  const chosen = new Set(choose(starts[order.length]).sort((a, b) => a - b));
  numUnlisted[Reason["over-limit"]] += starts[order.length] - chosen.size;

  const pairsByWinner = new Map<number, RankedPair[]>([[0, []]]);
  let holder = 0;
  for (const place of chosen) {
    while (starts[holder + 1] <= place) holder++;
    pairsByWinner.set(holder, []);
  }
  for (const ranks of texts) {
    const winners = ranks.filter((rank) => pairsByWinner.has(rank));
    if (winners.length > 0) ranking.countVotes(ranks);
    for (const winner of winners) {
      for (let loser = winner + 1, place = starts[winner]; loser < order.length; loser++) {
        const reason = ranking.reason(winner, loser) || (chosen.has(place++) ? KEPT : Reason["over-limit"]);
        if (reason !== KEPT && (winner > 0 || loser > numShown)) continue;
        if (reason !== KEPT) numUnlisted[reason]--;
        const margin = ranking.margin(winner, loser);
        pairsByWinner.get(winner)?.push({ winner: order[winner], loser: order[loser], margin, reason });
      }
    }
  }
  return [...pairsByWinner.values()].flat();
}
