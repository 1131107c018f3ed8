import { field, int32, runEndEncoded } from "@uwdata/flechette";
import { expect, test } from "vitest";
import { cellsOf, joined } from "../../../src/core/datasets/arrow/arrays";

const valuesOf = ({ length, at }) => Array.from({ length }, (_, index) => at(index));

function runs(length, ends, values) {
  const integers = (numbers) => ({
    length: numbers.length,
    numNulls: 0,
    buffers: [new Uint8Array(), new Uint8Array(Int32Array.from(numbers).buffer)],
    children: [],
  });
  const array = { length, numNulls: 0, buffers: [], children: [integers(ends), integers(values)] };
  const context = {
    load: (bytes) => Buffer.from(bytes),
    dictionaries: new Map(),
    isStored: false,
    budget: { numItemsLeft: 0 },
  };
  return cellsOf(field("runs", runEndEncoded(int32(), int32())), array, context);
}

test("joined parts give their values in order, and empty parts give none", () => {
  const parts = [[], [1, 2], [], [], [3], [4, 5], []].map((list) => ({ length: list.length, at: (i) => list[i] }));
  expect(valuesOf(joined(parts))).toEqual([1, 2, 3, 4, 5]);
  expect(joined([]).length).toBe(0);
});

test("a run-end encoded column repeats each value up to its run's end", () => {
  expect(valuesOf(runs(6, [2, 3, 6], [7, 8, 9]))).toEqual([7, 7, 8, 9, 9, 9]);
});

test("runs that do not ascend, or that end before the column does, are refused", () => {
  expect(() => runs(3, [2, 2, 3], [7, 8, 9])).toThrow("does not fit");
  expect(() => runs(4, [2, 3], [7, 8])).toThrow("does not fit");
});
