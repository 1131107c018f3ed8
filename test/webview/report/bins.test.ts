import fc from "fast-check";
import { expect, test } from "vitest";
import { binsOn, mergeTables, scaleFor } from "../../../webview/report/bins";

const tableOf = (lengths) => mergeTables([lengths.map((length) => [length, 1])]);

test("each bar counts exactly the lengths that a click on it asks for, and no length is left out", () => {
  const bulk = fc.array(fc.nat(300), { minLength: 1, maxLength: 400, size: "max" });
  fc.assert(
    fc.property(bulk, fc.array(fc.nat(2 ** 24), { maxLength: 2 }), fc.constantFrom(32, 80), (short, long, most) => {
      const lengths = [...short, ...long];
      const bins = binsOn(scaleFor(tableOf(lengths), most), tableOf(lengths));
      const counts = bins.map(
        ({ from, to }, index) => lengths.filter((at) => (index === 0 || at >= from) && at < to).length,
      );
      expect(bins.map(({ count }) => count)).toEqual(counts);
      expect(counts.reduce((sum, count) => sum + count)).toBe(lengths.length);
      expect(bins.length).toBeLessThanOrEqual(most + 1);
    }),
  );
});

test("one very long row turns the scale logarithmic, so that the others keep their shape", () => {
  const usual = Array.from({ length: 500 }, (_, index) => 100 + index);
  expect(scaleFor(tableOf(usual), 80).logarithmic).toBe(false);
  const table = tableOf([...usual, 1_000_000]);
  expect(binsOn(scaleFor(table, 80), table).filter(({ count }) => count > 0).length).toBeGreaterThan(10);
});
