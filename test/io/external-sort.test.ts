import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ExternalSorter } from "../../src/io/external-sort";
import { scratchFolder } from "../support/files";

function sorterOf(keys, memoryInBytes, folder = scratchFolder()) {
  const sorter = new ExternalSorter(folder, memoryInBytes);
  for (const [index, key] of keys.entries()) sorter.add(key, Buffer.from(String(index)));
  return sorter;
}
const stableOrder = (keys) =>
  [...keys.keys()].sort((a, b) => Buffer.compare(Buffer.from(keys[a]), Buffer.from(keys[b])));
const orderOf = (sorter) => [...sorter.sorted()].map(({ value }) => Number(value));

test("entries come by their bytes, and equal keys in the order of adding, with any amount of memory", () => {
  const key = fc.string({ unit: fc.constantFrom(..."abé😊"), maxLength: 3 });
  fc.assert(
    fc.property(fc.array(key, { maxLength: 40, size: "max" }), fc.constantFrom(1, 100, 1e6), (keys, memory) => {
      expect(orderOf(sorterOf(keys, memory))).toEqual(stableOrder(keys));
    }),
    { numRuns: 40 },
  );
});

test("more runs than are merged at once, and entries larger than a block, leave nothing behind", () => {
  const folder = scratchFolder();
  const keys = Array.from({ length: 400 }, (_, index) => String((index * 7) % 13).repeat(index % 150 === 0 ? 3e5 : 1));
  const sorter = sorterOf(keys, 1, folder);
  expect(orderOf(sorter)).toEqual(stableOrder(keys));
  sorter.dispose();
  expect(readdirSync(folder)).toEqual([]);
});

test("entries that lie across blocks of a run are whole", () => {
  const keys = Array.from({ length: 60_000 }, (_, index) => String((index * 7919) % 10_007));
  expect(orderOf(sorterOf(keys, 6e5)).join()).toBe(stableOrder(keys).join());
});

test("groups hold each key's values", () => {
  const groups = [...sorterOf(["b", "a", "b"], 1).groups()];
  expect(groups.map(({ key, values }) => `${key}: ${values}`)).toEqual(["a: 1", "b: 0,2"]);
});
