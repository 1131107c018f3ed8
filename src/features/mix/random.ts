import { mix } from "../../core/checks/words";

/** 32 bits that follow from a seed of any size and a use. */
export const keyOf = (seed: number, use: number): number => mix(mix(mix(seed + 0x9e3779b9) ^ (seed / 2 ** 32)) + use);

/** Gives a whole number from 0 to below `limit`. */
export type Random = (limit: number) => number;

export function randomOf(seed: number, use: number): Random {
  const key = keyOf(seed, use);
  let count = 0;
  return (limit) => Math.floor((mix(mix(++count) ^ key) >>> 0) * 2 ** -32 * limit);
}

/** One step of Fisher and Yates: a random item from `place` on comes to `place`, and is given. */
export function drawInto(items: Uint32Array | number[], place: number, random: Random): number {
  const other = place + random(items.length - place);
  const item = items[other];
  items[other] = items[place];
  items[place] = item;
  return item;
}
