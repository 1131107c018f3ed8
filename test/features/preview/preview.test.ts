import { writeFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { countLinesJob, previewJob } from "../../../src/contracts/preview";
import { WarmProcess } from "../../../src/runner/warm";
import { scratchFile } from "../../support/files";

const warm = new WarmProcess();
afterAll(() => warm.dispose());
const preview = (options) => warm.run(previewJob, options);
const row = JSON.stringify({
  messages: [
    { role: "user", content: "a" },
    { role: "assistant", content: "b" },
  ],
});
const piecesOf = ({ text, bounds, ids }) => Array.from(ids, (_, index) => text.slice(bounds[index], bounds[index + 1]));
const textOf = ({ sequences }) => piecesOf(sequences[0]).join("");

test("the pieces of typed text join to that text, also where tokens split a character", async () => {
  const text = "\ufeff𝔘 é\r\n<|im_end|>🦩";
  const result = await preview({ text });
  expect(textOf(result)).toBe(text);
  expect(piecesOf(result.sequences[0])).toContain("");
  const spellings = new Map(JSON.parse(result.sequences[0].spellings));
  expect(result.sequences[0].addedIds.map((id) => spellings.get(id))).toEqual(["<|im_end|>"]);
});

test("a row has its trained tokens and what the cut keeps", async () => {
  const [sequence] = (await preview({ row, maxLength: 4, overflow: "left" })).sequences;
  const [{ trained, kept }, pieces] = [sequence, piecesOf(sequence)];
  expect(trained.map(({ start, end }) => pieces.slice(start, end))).toEqual([["b", "<|im_end|>"]]);
  expect(kept).toEqual({ start: pieces.length - 4, end: pieces.length });
});

test("a trainer's id that the vocabulary lacks is shown as a number", async () => {
  const result = await preview({ row: '{"input_ids": [64, 99999999], "labels": [-100, 99999999]}' });
  expect(piecesOf(result.sequences[0])).toEqual(["a", "‹99999999›"]);
  expect(result.sequences[0].trained).toEqual([{ start: 1, end: 2 }]);
});

test("follows a template on disk and an unsaved one, and recovers from their faults", async () => {
  const template = scratchFile("t.jinja", "one");
  expect(textOf(await preview({ row, template }))).toBe("one");
  writeFileSync(template, "three");
  expect(textOf(await preview({ row, template }))).toBe("three");
  for (const [templateSource, code] of [
    ["\n{{ x.y }}", "template-error"],
    ["\n{% if %}", "template-syntax"],
    ["\n{{ 'a' * 10 ** 10 }}", "template-runaway"],
  ])
    expect(await preview({ row, template, templateSource })).toMatchObject({
      problem: { code },
      templateAt: { file: template, line: 2 },
    });
  expect(textOf(await preview({ row, template, templateSource: "unsaved" }))).toBe("unsaved");
});

test("lines are counted as they are previewed, each with its own fault", async () => {
  const { counts } = await warm.run(countLinesJob, { lines: [row, "{", '{"level": "info"}'] });
  const { length } = (await preview({ row })).sequences[0].ids;
  expect(counts).toMatchObject([
    { sides: [{ length, numTrained: 2 }] },
    { problem: { code: "invalid-json" } },
    { problem: { code: "unknown-shape" } },
  ]);
});
