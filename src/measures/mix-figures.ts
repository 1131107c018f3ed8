// A mix's figures from its sources' totals alone. Those in the mix's own unit hold to within a row of each source.
// The others are means over all draws.
import type { MixTotals } from "../contracts/mix";
import type { MixerSettings, MixerSupply } from "../contracts/mixer-view";
import { type MixPortion, type MixShares, shareOut, UNITS } from "./mix-shares";
import { stepsOf } from "./steps";

export interface MixFigures extends MixShares {
  portions: (MixPortion & MixTotals)[];
  totals: MixTotals;
  steps: number;
}

function scaled({ num_rows, total_tokens, total_trained_tokens: trained }: MixTotals, times: number): MixTotals {
  return {
    num_rows: Math.round(num_rows * times),
    total_tokens: Math.round(total_tokens * times),
    total_trained_tokens: trained === null ? null : Math.round(trained * times),
  };
}

export function mixFigures(
  {
    sources,
    maxLength,
    isPacked,
  }: Pick<MixerSupply, "maxLength" | "isPacked"> & { sources: { available: MixTotals }[] },
  { by, budget, maxRepeats, weight, sequencesPerStep, epochs }: MixerSettings,
): MixFigures {
  const supplies = sources.map(({ available }, index) => ({
    size: available[UNITS[by].key] ?? 0,
    weight: weight?.[index],
    maxRepeats,
  }));
  const shares = shareOut(supplies, budget);
  const portions = shares.portions.map((portion, index) => ({
    ...portion,
    ...scaled(sources[index].available, Number.isFinite(portion.repeats) ? portion.repeats : 0),
  }));
  const sum = (key: keyof MixTotals): number => portions.reduce((total, portion) => total + (portion[key] ?? 0), 0);
  const hasMask = portions.every(({ total_trained_tokens: trained }) => trained !== null);
  const totals = {
    num_rows: sum("num_rows"),
    total_tokens: sum("total_tokens"),
    total_trained_tokens: hasMask ? sum("total_trained_tokens") : null,
  };
  const numSequences = isPacked && maxLength ? Math.ceil(totals.total_tokens / maxLength) : totals.num_rows;
  const schedule = { batchSize: sequencesPerStep, gradientAccumulation: 1, devices: 1, epochs };
  return { ...shares, portions, totals, steps: numSequences && stepsOf(numSequences, schedule).steps };
}
