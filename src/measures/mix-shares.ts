// How much each source gives to a mix. All amounts are in one unit: rows, tokens or trained tokens.

export const UNITS = {
  tokens: { key: "total_tokens", noun: "token" },
  "trained-tokens": { key: "total_trained_tokens", noun: "trained token" },
  rows: { key: "num_rows", noun: "row" },
} as const;

export interface MixSupply {
  /** What the source has for training, counted once. */
  size: number;
  /** Against the other sources' weights. Without it, its size. */
  weight?: number;
  /** How often it may be used in all; 1 is no repeat. */
  maxRepeats: number;
}

export interface MixPortion {
  share: number;
  /** Whole numbers, which add up to the budget. */
  target: number;
  /** The target over the size. */
  repeats: number;
  /** The most that the source can give. */
  most: number;
  isShort: boolean;
}

export interface MixShares {
  budget: number;
  /** The largest budget that these weights allow. */
  largestBudget: number;
  portions: MixPortion[];
}

/** So that 0.3 of 10 is 3, whichever way the floats round. */
const floor = (value: number): number => Math.floor(value * (1 + 2 ** -48));
const sumOf = (values: number[]): number => values.reduce((sum, value) => sum + value, 0);

/** With no budget it is the sum of the sizes, or less if the weights and the repeats allow no more. */
export function shareOut(supplies: MixSupply[], wanted?: number): MixShares {
  const weights = supplies.map(({ size, weight }) => weight ?? size);
  const total = sumOf(weights);
  const shares = weights.map((weight) => (total > 0 ? weight / total : 0));
  const mosts = supplies.map(({ size, maxRepeats }) => floor(size * maxRepeats));
  const limits = mosts.flatMap((most, index) => (weights[index] > 0 ? floor(most / shares[index]) : []));
  const largestBudget = limits.length > 0 ? Math.min(...limits) : 0;
  const sizes = supplies.map(({ size }, index) => (weights[index] > 0 ? size : 0));
  const budget = wanted ?? Math.min(largestBudget, sumOf(sizes));

  const targets = shares.map((share) => floor(share * budget));
  // What rounding down leaves goes to the largest remainders.
  const remainder = (index: number): number => shares[index] * budget - targets[index];
  const byRemainder = [...shares.keys()]
    .filter((index) => shares[index] > 0)
    .sort((a, b) => remainder(b) - remainder(a));
  for (const index of byRemainder.slice(0, budget - sumOf(targets))) targets[index]++;
  const portions = targets.map((target, index) => ({
    share: shares[index],
    target,
    repeats: target && target / supplies[index].size,
    most: mosts[index],
    isShort: target > mosts[index],
  }));
  return { budget, largestBudget, portions };
}
