// Draws each source's share from its training rows.
import { InputError, setOption } from "../../contracts/errors";
import type { MixOptions, MixTotals } from "../../contracts/mix";
import { formatCount, formatNumber, formatShare } from "../../contracts/wording";
import { type MixShares, shareOut, UNITS } from "../../measures/mix-shares";
import { Fate, type MixStore } from "./held-rows";
import type { NamedSource } from "./open-sources";
import { drawInto, randomOf } from "./random";
import type { Span } from "./split";

export type Totals = MixTotals & { total_trained_tokens: number };

export interface Drawn {
  shares: MixShares;
  /** How often each row is written. A validation row has 1. */
  copies: Uint16Array;
  sources: Record<"available" | "train" | "validation", Totals>[];
}

export function draw(
  sources: (NamedSource & Span)[],
  fates: Uint8Array,
  store: MixStore,
  options: Pick<MixOptions, "by" | "budget" | "maxRepeats" | "seed">,
): Drawn {
  const [tokens, trained] = [store.column("tokens"), store.column("trained")];
  const copies = new Uint16Array(fates.length);
  const totalsOf = ({ start, end }: Span, fate: number, times?: Uint16Array): Totals => {
    const totals = { num_rows: 0, total_tokens: 0, total_trained_tokens: 0 };
    for (let row = start; row < end; row++) {
      const count = fates[row] !== fate ? 0 : times ? times[row] : 1;
      totals.num_rows += count;
      totals.total_tokens += count * tokens[row];
      totals.total_trained_tokens += count * trained[row];
    }
    return totals;
  };
  const available = sources.map((source) => totalsOf(source, Fate.train));
  const supplies = sources.map(({ weight, maxRepeats = options.maxRepeats }, index) => ({
    size: available[index][UNITS[options.by].key],
    weight,
    maxRepeats,
  }));
  const shares = shareOut(supplies, options.budget);
  if (shares.largestBudget === 0 || shares.portions.some(({ isShort }) => isShort))
    throw unmet(sources, shares, options);

  const amounts = options.by === "rows" ? undefined : options.by === "tokens" ? tokens : trained;
  for (const [index, { start, end, weight }] of sources.entries()) {
    const [{ size }, { target }] = [supplies[index], shares.portions[index]];
    const whole = size && Math.floor(target / size);
    let left = target - whole * size;
    const pool = new Uint32Array(left > 0 ? available[index].num_rows : 0);
    for (let row = start, place = 0; row < end; row++) {
      if (fates[row] === Fate.validation && weight !== 0) copies[row] = 1;
      if (fates[row] !== Fate.train) continue;
      copies[row] = whole;
      if (left > 0) pool[place++] = row;
    }
    // Going on past a row that does not fit would favour short rows.
    const random = randomOf(options.seed, index);
    for (let place = 0; place < pool.length && left > 0; place++) {
      const row = drawInto(pool, place, random);
      left -= amounts ? amounts[row] : 1;
      if (left >= 0) copies[row]++;
    }
  }
  const figures = sources.map((source, index) => ({
    available: available[index],
    train: totalsOf(source, Fate.train, copies),
    validation: totalsOf(source, Fate.validation, copies),
  }));
  return { shares, copies, sources: figures };
}

function unmet(
  sources: NamedSource[],
  { budget, largestBudget, portions }: MixShares,
  options: Pick<MixOptions, "by">,
): InputError {
  const { noun } = UNITS[options.by];
  const lines = portions.map(({ share, target, most }, index) => {
    const need = budget > 0 ? `must give ${formatNumber(target)}` : `has a share of ${formatShare(share)}`;
    return `${sources[index].name} ${need} and can give ${formatNumber(most)}`;
  });
  const problem = budget > 0 ? `A budget of ${formatCount(budget, noun)} cannot be met` : `The mix has no ${noun}s`;
  const repeats = Math.ceil(Math.max(...portions.map((portion) => portion.repeats)));
  return new InputError({
    code: "budget-unmet",
    message: `${problem}: ${lines.join("; ")}.`,
    ...(largestBudget > 0
      ? {
          fix: `Lower the budget to ${formatNumber(largestBudget)}, change the weights, or allow more repeats.`,
          action: repeats <= 1000 ? setOption("maxRepeats", repeats) : setOption("budget", largestBudget),
        }
      : { fix: "Leave out the sources that have nothing to give, or drop and filter less." }),
  });
}
