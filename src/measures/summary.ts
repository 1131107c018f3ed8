// Exact figures from a table of lengths.
import type { LengthTable } from "../contracts/measures";
import type { Summary } from "../contracts/stats";

/** The sum of `term(length)` over every measured item. */
export function sumOver(table: LengthTable, term: (length: number) => number): number {
  let sum = 0;
  for (const [length, count] of table) sum += count * term(length);
  return sum;
}

export const countOf = (table: LengthTable): number => sumOver(table, () => 1);
export const totalOf = (table: LengthTable): number => sumOver(table, (length) => length);
export const countAbove = (table: LengthTable, limit: number): number =>
  sumOver(table, (length) => Number(length > limit));

/** The length at a place, from 0, in the sorted list of all lengths. */
function lengthAt(table: LengthTable, place: number): number {
  let passed = 0;
  for (const [length, count] of table) {
    passed += count;
    if (place < passed) return length;
  }
  throw new RangeError(`A table of ${passed} lengths has no place ${place}.`);
}

/** With linear interpolation, as pandas does it. */
function quantile(table: LengthTable, share: number): number {
  const place = (countOf(table) - 1) * share;
  const below = lengthAt(table, Math.floor(place));
  return below + (lengthAt(table, Math.ceil(place)) - below) * (place - Math.floor(place));
}

export function summarize(table: LengthTable = []): Summary {
  const count = countOf(table);
  const mean = totalOf(table) / count;
  const at = (share: number): number | null => (count === 0 ? null : quantile(table, share));
  return {
    count,
    mean: count === 0 ? null : mean,
    std: count < 2 ? null : Math.sqrt(sumOver(table, (length) => (length - mean) ** 2) / (count - 1)),
    min: at(0),
    "25%": at(0.25),
    "50%": at(0.5),
    "75%": at(0.75),
    max: at(1),
  };
}

/** The least maximum length that keeps at least this percentage of the items whole. */
export function lengthKeeping(table: LengthTable, percent: number): number | null {
  const count = countOf(table);
  return count === 0 ? null : lengthAt(table, Math.ceil((count * percent) / 100) - 1);
}
