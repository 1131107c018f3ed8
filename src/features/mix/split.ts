// The validation split. A row's side follows from its own source alone, so no other source can move it.
import type { Control } from "../../contracts/job";
import type { RepeatFinder } from "../../core/checks/repeats/finder";
import { type Fingerprints, PROMPT_KEY } from "../../core/checks/repeats/fingerprints";
import { mix } from "../../core/checks/words";
import { Fate } from "./held-rows";
import { keyOf } from "./random";

/** A source's rows, among those of all. */
export interface Span {
  start: number;
  end: number;
}

/** By a hash of the prompt, or of the whole row where it has none, so that equal prompts agree in any source. */
export function setSidesByContent(
  fates: Uint8Array,
  { keys }: Fingerprints,
  { validation, seed }: { validation: number; seed: number },
): void {
  const [numRows, salt] = [fates.length, keyOf(seed, -1)];
  for (let row = 0; row < numRows; row++) {
    const key = keys[PROMPT_KEY * numRows + row] === 0 ? 0 : PROMPT_KEY;
    const hash = mix(mix(keys[key * numRows + row] ^ salt) + keys[(key + 1) * numRows + row]) >>> 0;
    if (fates[row] === Fate.train && hash < validation * 2 ** 32) fates[row] = Fate.validation;
  }
}

/**
 * In a source, all rows that are related, however indirectly, take the side of the first. A row that is then related to
 * an earlier source's row on the other side cannot move, so it is a leak. Gives each leak's related row.
 */
export async function keepRelatedTogether(
  fates: Uint8Array,
  spans: Span[],
  finder: RepeatFinder,
  control: Control,
): Promise<Map<number, number>> {
  const firsts = new Uint32Array(fates.length);
  for (let row = 0; row < firsts.length; row++) firsts[row] = row;
  const firstOf = (given: number): number => {
    let row = given;
    while (firsts[row] !== row) {
      firsts[row] = firsts[firsts[row]];
      row = firsts[row];
    }
    return row;
  };
  for (const span of spans) {
    const join = (row: number, earlier: number): void => {
      const [a, b] = [firstOf(row), firstOf(earlier)];
      firsts[Math.max(a, b)] = Math.min(a, b);
    };
    await finder.findRelated(span, (row, earlier) => firstOf(row) !== firstOf(earlier), join, control);
  }
  for (let row = 0; row < fates.length; row++) fates[row] = fates[firstOf(row)];

  const leaks = new Map<number, number>();
  if (spans.length === 1) return leaks;
  const isAcross = (row: number, earlier: number, isCopy: boolean): boolean =>
    (fates[row] !== fates[earlier] || (isCopy && leaks.has(earlier))) && !leaks.has(row);
  const note = (row: number, earlier: number): unknown =>
    leaks.set(row, fates[row] === fates[earlier] ? (leaks.get(earlier) as number) : earlier);
  await finder.findRelated({ start: 0, end: fates.length }, isAcross, note, control);
  return leaks;
}
