import fc from "fast-check";
import { expect, test } from "vitest";
import { costOfCut } from "../../src/measures/cut";
import { histogram } from "../../src/measures/histogram";
import { lengthKeeping, summarize } from "../../src/measures/summary";

const tableOf = (lengths) =>
  [...new Set(lengths)]
    .sort((a, b) => a - b)
    .map((length) => [length, lengths.filter((other) => other === length).length]);
const lengthLists = fc.array(fc.oneof(fc.nat(30), fc.nat(100_000)), { minLength: 1, maxLength: 300 });
const sum = (values) => values.reduce((total, value) => total + value, 0);

test("a summary has null where pandas has NaN", () => {
  expect(summarize([])).toEqual({
    count: 0,
    mean: null,
    std: null,
    min: null,
    "25%": null,
    "50%": null,
    "75%": null,
    max: null,
  });
  expect(summarize([[7, 1]])).toEqual({ count: 1, mean: 7, std: null, min: 7, "25%": 7, "50%": 7, "75%": 7, max: 7 });
});

test("the length that keeps 95% whole is the least one that does", () => {
  fc.assert(
    fc.property(lengthLists, (lengths) => {
      const limit = lengthKeeping(tableOf(lengths), 95);
      const keeps = (max) => 100 * lengths.filter((length) => length <= max).length >= 95 * lengths.length;
      expect([keeps(limit), keeps(limit - 1)]).toEqual([true, false]);
    }),
  );
});

test("the cost of a cut equals that of cutting and padding each row", () => {
  fc.assert(
    fc.property(
      lengthLists,
      fc.integer({ min: 1, max: 50 }),
      fc.constantFrom("right", "drop"),
      (lengths, max, overflow) => {
        const kept =
          overflow === "drop"
            ? lengths.filter((length) => length <= max)
            : lengths.map((length) => Math.min(length, max));
        const padding = kept.length * max - sum(kept);
        expect(costOfCut({ sequence: tableOf(lengths) }, max, overflow)).toEqual({
          max_length: max,
          num_rows_cut: lengths.filter((length) => length > max).length,
          num_tokens_lost: sum(lengths) - sum(kept),
          num_rows_losing_all_trained: null,
          num_padding_tokens: padding,
          padding_share: kept.length === 0 ? 0 : padding / (kept.length * max),
        });
      },
    ),
  );
});

test("a histogram's bins touch, stay few, and each counts the rows inside it", () => {
  fc.assert(
    fc.property(lengthLists, (lengths) => {
      const bins = histogram(tableOf(lengths), 16);
      expect(bins.length).toBeLessThanOrEqual(17);
      expect(sum(bins.map(({ count }) => count))).toBe(lengths.length);
      for (const [index, { min, max, count }] of bins.entries()) {
        expect(count).toBe(lengths.filter((length) => length >= min && length <= max).length);
        if (index > 0) expect(min).toBe(bins[index - 1].max + 1);
      }
    }),
  );
});
