import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readDecisions, recordDecision } from "../../../src/features/pairs/decisions";
import { scratchFile } from "../../support/files";

test("a pair's last decision counts, and null withdraws it", async () => {
  const path = scratchFile("a.review", "");
  for (const [pair, decision] of [
    ["a", "drop"],
    ["b", "keep"],
    ["a", "swap"],
    ["b", null],
  ])
    recordDecision(path, pair, decision);
  expect(await readDecisions(path)).toEqual(new Map([["a", "swap"]]));
});

test.each(['{"form', '{"format_version":1,"pair":"b","deci'])("a line torn at %s costs only itself", async (torn) => {
  const path = scratchFile("a.review", "");
  recordDecision(path, "a", "drop");
  appendFileSync(path, torn);
  recordDecision(path, "c", "keep");
  expect([...(await readDecisions(path)).keys()]).toEqual(["a", "c"]);
});

test.each([
  ["<<<<<<< HEAD", "bad-log"],
  ['{"format_version":1,"pair":"a","decision":"maybe"}', "bad-log"],
  ['{"format_version":2}', "newer-format"],
])("the line %s is refused with its place", async (line, code) => {
  const file = scratchFile("a.review", `\n${line}\n`);
  await expect(readDecisions(file)).rejects.toMatchObject({ problem: { code, at: { file, line: 2 } } });
});
