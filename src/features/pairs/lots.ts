// Numbers that look random, from a seed and keys of up to 53 bits. What they decide is the same in any order.

function mixWord(state: number, word: number): number {
  const mixed = Math.imul(state ^ word ^ (state >>> 16), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
}

const mixKey = (state: number, key: number): number => mixWord(mixWord(state, key >>> 0), Math.floor(key / 2 ** 32));
const stateOf = (seed: number, key: number): number => mixKey(mixKey(0x9e3779b9, seed), key);
const finish = (state: number): number => (state ^ (state >>> 16)) >>> 0;

export const lotOf = (seed: number, key: number): number => finish(stateOf(seed, key));

/** Of the places from 0 up to `count`, the `wanted` that draw the lowest lots. No two draw the same. */
export function lowestLots(seed: number, key: number, count: number, wanted: number): number[] {
  const state = stateOf(seed, key);
  const lotAt = (place: number): number => finish(mixWord(mixWord(state, place), 0));
  const lowest = (places: number[]): number[] => places.sort((a, b) => lotAt(a) - lotAt(b)).slice(0, wanted);
  let places: number[] = [];
  let highest = 2 ** 32;
  for (let place = 0; place < count; place++) {
    if (lotAt(place) >= highest || places.push(place) < 2 * wanted) continue;
    places = lowest(places);
    highest = lotAt(places[wanted - 1]);
  }
  return lowest(places);
}
