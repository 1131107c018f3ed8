import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { checkJob } from "../../src/contracts/check";
import { convertJob } from "../../src/contracts/datasets";
import { tokenizeJob } from "../../src/contracts/prepare";
import { rowsJob } from "../../src/contracts/rows";
import { statsJob } from "../../src/contracts/stats";
import { WarmProcess } from "../../src/runner/warm";
import { jsonl, readJsonl, scratchFile, scratchFolder } from "../support/files";

const warm = new WarmProcess();
afterAll(() => warm.dispose());

const chat = (question, answer) => ({
  messages: [
    { role: "user", content: question },
    { role: "assistant", content: answer },
  ],
});
const SHAPES = [
  chat,
  (instruction, output) => ({ instruction, output }),
  (question, answer) => ({
    conversations: [
      { from: "human", value: question },
      { from: "gpt", value: answer },
    ],
  }),
];
const TURNS = SHAPES.map((_, index) => [`Question ${index}?`, "An answer. ".repeat(index + 1).trim()]);

function folderOf(files) {
  const folder = scratchFolder();
  for (const [index, rows] of files.entries()) scratchFile(`${index}.jsonl`, jsonl(rows), folder);
  return folder;
}

test("every job reads each file of a folder in its own shape", async () => {
  const data = folderOf(SHAPES.map((shape, index) => [shape(...TURNS[index])]));
  const expected = TURNS.map((turns) => chat(...turns));
  const alike = await warm.run(statsJob, { data: scratchFile("alike.jsonl", jsonl(expected)) });
  const out = (name) => join(scratchFolder(), name);

  const stats = await warm.run(statsJob, { data });
  expect([stats.num_skipped, stats.total_tokens]).toEqual([0, alike.total_tokens]);
  expect((await warm.run(tokenizeJob, { data, out: out("ids.jsonl") })).num_tokens).toBe(alike.total_tokens);
  expect((await warm.run(checkJob, { data })).num_skipped).toBe(0);
  expect(readJsonl((await warm.run(convertJob, { data, out: out("all.jsonl") })).path)).toEqual(expected);
  const { page } = await warm.run(rowsJob, { data, page: { start: 0, search: "" } });
  expect(page.map(({ snippet, hasProblem }) => [snippet, hasProblem])).toEqual(TURNS.map(([asked]) => [asked, false]));
});

test("pairs beside conversations are refused by name", async () => {
  const data = folderOf([[chat("A?", "B.")], [{ prompt: "A?", chosen: "B.", rejected: "C." }]]);
  await expect(warm.run(statsJob, { data })).rejects.toMatchObject({
    problem: {
      code: "mixed-kinds",
      message: expect.stringMatching(/0\.jsonl holds .*1\.jsonl holds preference pairs/),
    },
  });
});
