// Finds for a predicted row the saved row that was made of the same text, when the two are not equal.
import type { Sides } from "./sequences";

const GRAM_LENGTH = 4;
const GRAMS_PER_STRETCH = 12;
const END_LENGTHS_IN_TOKENS = [32, 200];
/** A gram that more rows share is the template's, and tells none of them apart. */
const MAX_ROWS_PER_GRAM = 64;
const NUM_ROUNDS = 3;

/** A few hashes of a row's n-grams: from its start, its end and all of it, since cuts and long system prompts vary. */
export function sketchOf(sides: Sides): Uint32Array {
  const picked = sides.flatMap(({ ids }) => {
    const grams = Uint32Array.from({ length: Math.max(ids.length - GRAM_LENGTH + 1, 1) }, (_, start) =>
      ids.subarray(start, start + GRAM_LENGTH).reduce(mix, 1),
    );
    const stretches = [
      ...END_LENGTHS_IN_TOKENS.flatMap((length) => [grams.slice(0, length), grams.slice(-length)]),
      grams,
    ];
    return [ids.reduce(mix, 2), ...stretches.flatMap((stretch) => [...stretch.sort().subarray(0, GRAMS_PER_STRETCH)])];
  });
  return Uint32Array.from(new Set(picked));
}

function mix(hash: number, id: number): number {
  const product = Math.imul(hash ^ id, 0x9e3779b1);
  return (product ^ (product >>> 15)) >>> 0;
}

/** For each predicted sketch, the index of its saved one, or -1. The closest pairs are made first. */
export function pairUp(predicted: Uint32Array[], saved: Uint32Array[]): Int32Array {
  const partners = new Int32Array(predicted.length).fill(-1);
  const isTaken = new Uint8Array(saved.length);
  const index = indexOf(saved);
  for (let round = 0; round < NUM_ROUNDS; round++) {
    const offers: { row: number; partner: number; score: number }[] = [];
    for (const [row, sketch] of predicted.entries()) {
      if (partners[row] >= 0) continue;
      const scores = new Map<number, number>();
      for (const gram of sketch) {
        const holders = holdersOf(index, gram);
        for (const holder of holders)
          if (!isTaken[holder]) scores.set(holder, (scores.get(holder) ?? 0) + 1 / holders.length);
      }
      // Twins need more than one offer each.
      const best = [...scores].sort((a, b) => b[1] - a[1]).slice(0, 4);
      for (const [partner, score] of best) offers.push({ row, partner, score });
    }
    for (const { row, partner } of offers.sort((a, b) => b.score - a.score)) {
      if (partners[row] >= 0 || isTaken[partner]) continue;
      partners[row] = partner;
      isTaken[partner] = 1;
    }
  }
  return partners;
}

/** Sorted entries, each a gram above the number of its row. A Map would not hold as many. */
function indexOf(sketches: Uint32Array[]): BigUint64Array {
  const entries = new BigUint64Array(sketches.reduce((sum, { length }) => sum + length, 0));
  let next = 0;
  for (const [row, sketch] of sketches.entries())
    for (const gram of sketch) entries[next++] = (BigInt(gram) << 32n) | BigInt(row);
  return entries.sort();
}

function holdersOf(index: BigUint64Array, gram: number): number[] {
  const least = BigInt(gram) << 32n;
  const beyond = least + (1n << 32n);
  let low = 0;
  for (let high = index.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (index[middle] < least) low = middle + 1;
    else high = middle;
  }
  const holders: number[] = [];
  if (index[low + MAX_ROWS_PER_GRAM] < beyond) return holders;
  for (; index[low] < beyond; low++) holders.push(Number(index[low] - least));
  return holders;
}
