import { expect, test } from "vitest";
import { SCRIPTS, scriptRuns } from "../../../src/features/compare/scripts";

const runsOf = (text) =>
  scriptRuns(text).map(({ script, end, numBytes, numWords }) => [SCRIPTS[script], end, numBytes, numWords]);

test("spaces, digits, marks and emoji go with the script before them", () => {
  expect(runsOf("1. cafe\u0301 да 🙂 好")).toEqual([
    ["Latin", 9, 10, 2],
    ["Cyrillic", 15, 10, 2],
    ["Han", 16, 3, 1],
  ]);
});

test("a text with no letters and a script with no name have groups of their own", () => {
  expect(runsOf("1 + 1")).toEqual([["Common", 5, 5, 3]]);
  expect(runsOf("ᚠᚢ")).toEqual([["Other", 2, 6, 1]]);
  expect(runsOf("")).toEqual([]);
});
