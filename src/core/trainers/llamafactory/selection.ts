// Which rows are trained, and how often: num_samples, max_samples, interleaving and val_size, in the trainer's order.
import { InputError } from "../../../contracts/errors";
import type { Position } from "../../../contracts/problem";
import { DefaultRandom, GlobalRandom, permutation, trainSplit } from "../numpy-random";

export interface Selection {
  seed: number;
  /** For each dataset. */
  numSamples: (number | null)[];
  maxSamples?: number;
  /** Until the first dataset has run out, or the last. */
  interleave?: { until: "first" | "last"; shares?: number[] };
  valSize: number;
  valSizeAt: Position;
}

type Place = [dataset: number, row: number];

/** For each dataset, how many times each of its rows is in the training set. */
export function timesTrained(selection: Selection, numRows: number[]): Uint32Array[] {
  const { seed, numSamples, maxSamples, interleave, valSize } = selection;
  const random = new GlobalRandom(seed);
  const rows = numRows.map((length, index) =>
    sampled(length, numSamples[index] ?? null, random).subarray(0, maxSamples),
  );
  const lengths = rows.map(({ length }) => length);
  const places = (): Iterable<Place> =>
    interleave && rows.length > 1 ? interleaved(lengths, interleave, seed) : concatenated(lengths);
  let isTrained: Uint8Array | undefined;
  if (valSize > 0) {
    let total = 0;
    for (const _ of places()) total++;
    isTrained = new Uint8Array(total);
    for (const index of trainSplit(total, valSize, seed)) isTrained[index] = 1;
    if (!isTrained.includes(1)) {
      const message = `LLaMA-Factory will stop: val_size leaves none of the ${total} rows to train on.`;
      throw new InputError({ code: "bad-trainer-config", message, fix: "Lower val_size.", at: selection.valSizeAt });
    }
  }
  const times = numRows.map((length) => new Uint32Array(length));
  let index = 0;
  for (const [dataset, row] of places()) times[dataset][rows[dataset][row]] += isTrained?.[index++] ?? 1;
  return times;
}

/** A shuffle's first rows. If those are too few, the rest are drawn with repeats. */
function sampled(length: number, wanted: number | null, random: GlobalRandom): Uint32Array {
  if (wanted === null || length === 0) return new Uint32Array(length).map((_, row) => row);
  const order = permutation(random, length);
  return new Uint32Array(wanted).map((_, index) => (index < length ? order[index] : random.below(length)));
}

function* concatenated(lengths: number[]): Generator<Place> {
  for (const [dataset, length] of lengths.entries()) for (let row = 0; row < length; row++) yield [dataset, row];
}

function* interleaved(
  lengths: number[],
  { until, shares }: NonNullable<Selection["interleave"]>,
  seed: number,
): Generator<Place> {
  if (lengths.includes(0)) return;
  if (!shares) {
    const numRounds = until === "first" ? Math.min(...lengths) : Math.max(...lengths);
    for (let round = 0; round < numRounds; round++) {
      for (const [dataset, length] of lengths.entries()) yield [dataset, round % length];
    }
    return;
  }
  const random = new DefaultRandom(seed);
  const taken = lengths.map(() => 0);
  for (let unfinished = until === "first" ? 1 : lengths.length; unfinished > 0; ) {
    const dataset = random.choice(shares);
    yield [dataset, taken[dataset] % lengths[dataset]];
    if (++taken[dataset] === lengths[dataset]) unfinished--;
  }
}
