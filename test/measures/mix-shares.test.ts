import fc from "fast-check";
import { expect, test } from "vitest";
import { shareOut } from "../../src/measures/mix-shares";

const targetsOf = (supplies, budget) => shareOut(supplies, budget).portions.map(({ target }) => target);
const source = (size, weight, maxRepeats = 1) => ({ size, weight, maxRepeats });

test("with no budget, all is used once, or as much as the weights and the repeats allow", () => {
  expect(targetsOf([source(30, undefined, 5), source(70, undefined, 5)])).toEqual([30, 70]);
  expect(targetsOf([source(30, 1), source(70, 1)])).toEqual([30, 30]);
  expect(targetsOf([source(30, 1, 1.5), source(70, 1)])).toEqual([45, 45]);
  expect(targetsOf([source(30, 1, 9), source(70, 1), source(500, 0)])).toEqual([50, 50, 0]);
  expect(targetsOf([source(9, 0.1), source(9, 0.2), source(9, 0.7)], 10)).toEqual([1, 2, 7]);
});

test("targets add up to the budget, lie within 1 of their shares, and can be met up to the largest budget", () => {
  const supply = fc.record({
    size: fc.integer({ min: 1, max: 2e9 }),
    weight: fc.integer({ min: 1, max: 1000 }).map((weight) => weight / 10),
    maxRepeats: fc.constantFrom(1, 1.1, 3),
  });
  fc.assert(
    fc.property(fc.array(supply, { minLength: 1, maxLength: 6 }), fc.nat(3), (supplies, less) => {
      const budget = Math.max(shareOut(supplies).largestBudget - less, 0);
      const { portions } = shareOut(supplies, budget);
      expect(portions.reduce((sum, { target }) => sum + target, 0)).toBe(budget);
      for (const { share, target, isShort } of portions) {
        expect(Math.abs(target - share * budget)).toBeLessThan(1);
        expect(isShort).toBe(false);
      }
    }),
  );
});
