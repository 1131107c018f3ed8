import fc from "fast-check";
import { expect, test } from "vitest";
import { pairsReviewJob } from "../../../src/contracts/pairs";
import { build, failureOf, warm } from "./support";

const answer = fc.record({
  answer: fc.oneof(fc.constantFrom("a", "b", "c", "", " "), fc.nat(40).map(String)),
  score: fc.constantFrom(0, 0.1, 0.3, 0.5, 1, 2, 3),
});
const prompts = fc.sample(fc.array(answer, { maxLength: 24, size: "max" }), { numRuns: 60, seed: 1, unbiased: true });

const rowsOf = {
  "a row for each answer": (lists) => lists.flatMap((list, n) => list.map((one) => ({ prompt: `q${n}`, ...one }))),
  "a list in each row": (lists) =>
    lists.map((list, n) => ({
      prompt: `q${n % 50}`,
      answers: list.map(({ answer }) => answer),
      scores: list.map(({ score }) => score),
    })),
};

const outcomeOf = ({ report: { outputs, truncation, ...report }, lines }) => ({ report, lines });

test.each(Object.keys(rowsOf))("with %s, drawing gives what making every pair does", async (layout) => {
  const rows = rowsOf[layout]([[{ answer: "x", score: 1 }], ...prompts]);
  for (const rules of [
    { maxComparisons: 4 },
    { maxComparisons: 1, seed: 7, ties: "keep", minMargin: 0.4 },
    { maxComparisons: 30, keep: ["identical", "contradictory"], minMargin: 0.2 },
    { maxComparisons: 3, keep: ["empty", "repeated"], ties: "keep" },
  ]) {
    const options = { ...rules, withMargin: true, form: "standard" };
    // This check needs every pair, and drops none at such a length.
    const whole = await build(rows, { ...options, maxLength: 1000, dropIdenticalAfterCut: true });
    expect(outcomeOf(await build(rows, options))).toEqual(outcomeOf(whole));
  }
});

const many = (count) => [Array.from({ length: count }, (_, n) => ({ answer: `a${n}`, score: n }))];

test.each(Object.keys(rowsOf))("with %s, a few pairs are drawn from 2,000 answers", async (layout) => {
  const { report } = await build(rowsOf[layout](many(2000)), { maxComparisons: 4 });
  expect(report).toMatchObject({ num_pairs: 4, dropped: { "over-limit": 1_998_996 } });
});

test("more answers than can be drawn from are refused", async () => {
  const failure = await failureOf(rowsOf["a row for each answer"](many(20_001)), { maxComparisons: 4 });
  expect(failure.code).toBe("too-many-answers");
});

test("the review lists the pairs that were not drawn", async () => {
  const { data, out } = await build(rowsOf["a list in each row"](many(20)), { maxComparisons: 4 });
  const totalOf = async (filter) =>
    (await warm.run(pairsReviewJob, { build: { data, out, maxComparisons: 4 }, filter })).total;
  expect(await totalOf({ kind: "dropped", reason: "over-limit" })).toBe(186);
  expect(await totalOf({ kind: "all" })).toBe(4);
});
