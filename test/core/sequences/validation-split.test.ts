import fc from "fast-check";
import { expect, test } from "vitest";
import { isValidationRow } from "../../../src/core/sequences/validation-split";

const chosen = (numRows, share, seed) => [...Array(numRows).keys()].filter((row) => isValidationRow(row, share, seed));

test("the split has its size to within one row", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 2000 }), fc.integer({ min: 0, max: 500 }), fc.nat(), (rows, mille, seed) => {
      expect(Math.abs(chosen(rows, mille / 1000, seed).length - (rows * mille) / 1000)).toBeLessThanOrEqual(1.001);
    }),
  );
});

test("the seed changes the rows, and no place in a run is favoured", () => {
  expect(chosen(1000, 0.1, 1)).not.toEqual(chosen(1000, 0.1, 2));
  const places = chosen(40_000, 0.25, 0).map((row) => row % 4);
  for (const place of [0, 1, 2, 3]) {
    expect(places.filter((found) => found === place).length / places.length).toBeCloseTo(0.25, 1);
  }
});
