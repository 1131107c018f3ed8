import { expect, test } from "vitest";
import { sliderStops, startingLimit } from "../../../webview/report/limits";

test("the slider runs from where every row is cut to where none is, through each power of two", () => {
  const stops = sliderStops(100, 4096);
  expect([stops[0], stops.at(-1)]).toEqual([64, 8192]);
  expect(stops).toEqual(expect.arrayContaining([128, 768, 1536, 2048, 4096]));
  expect(stops).toEqual([...new Set(stops)].sort((a, b) => a - b));
  expect(sliderStops(0, 0).length).toBeGreaterThan(1);
});

test("the first limit is the dataset's own, or keeps 95% of rows within the model's context", () => {
  const limitOf = (saved, context) =>
    startingLimit([{ saved, report: { length_keeping_95_percent: 700, model_max_length: context } }]).maxLength;
  expect([limitOf({ maxLength: 300 }, null), limitOf({}, null), limitOf({}, 512)]).toEqual([300, 1024, 512]);
});
