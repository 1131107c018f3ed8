import { expect, test } from "vitest";
import { FIRST_SETTINGS } from "../../src/contracts/mixer-view";
import { mixFigures } from "../../src/measures/mix-figures";

const source = (num_rows: number, total_tokens: number, total_trained_tokens: number | null) => ({
  available: { num_rows, total_tokens, total_trained_tokens },
});
const supply = { sources: [source(10, 1000, 100), source(100, 2000, 1600)], isPacked: false };

test("equal weights of trained tokens repeat the source with short answers", () => {
  const settings = { ...FIRST_SETTINGS, by: "trained-tokens" as const, weight: [1, 1], budget: 800, maxRepeats: 4 };
  const figures = mixFigures(supply, { ...settings, sequencesPerStep: 10, epochs: 2 });
  expect(figures.portions.map(({ repeats }) => repeats)).toEqual([4, 0.25]);
  expect(figures.totals).toEqual({ num_rows: 65, total_tokens: 4500, total_trained_tokens: 800 });
  expect(figures.steps).toBe(14);
  expect(mixFigures({ ...supply, isPacked: true, maxLength: 100 }, settings).steps).toBe(6);
});

test("a source with nothing to give, or with no mask, makes no figure up", () => {
  const sources = [source(0, 0, 0), source(4, 40, null)];
  const figures = mixFigures({ sources, isPacked: false }, { ...FIRST_SETTINGS, weight: [1, 1], budget: 20 });
  expect(figures.portions[0]).toMatchObject({ isShort: true, num_rows: 0 });
  expect(figures.totals.total_trained_tokens).toBeNull();
});
