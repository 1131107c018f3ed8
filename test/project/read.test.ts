import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseProject, readableOf, readProjectText } from "../../src/project/read";
import { repository, scratchFile } from "../support/files";

function problemOf(text) {
  try {
    parseProject(text, "tokenloom.json");
  } catch (error) {
    return error.problem;
  }
}

test("a stored project file of version 1 still opens", () => {
  const project = parseProject(readFileSync(join(repository, "test/stored/tokenloom-1.jsonc"), "utf8"), "stored");
  expect(project.datasets[1]).toEqual({
    data: "./data/quiz.csv",
    tokenizer: null,
    map: { user: "question", assistant: "answer" },
  });
  expect(project.recipes.lengths).toMatchObject({ job: "stats", maxLength: 2048 });
  expect([project.tokenizers, project.bundles]).toEqual([["./tokenizers/small"], ["./out/model.task"]]);
});

test("a byte order mark, comments, trailing commas and an empty file are all fine", async () => {
  const file = scratchFile("tokenloom.json", '\ufeff{ /* mine */ "bundles": ["a.task",], }');
  expect(parseProject(await readProjectText(file), file).bundles).toEqual(["a.task"]);
  expect(parseProject("// nothing yet\n", file).datasets).toEqual([]);
});

test.each([
  ['{\n"datasets": []\n"recipes": {}\n}', 3, /comma expected/, undefined],
  ['{"datasets": [\n{"data": "a",\n"maxLength": "long"}]}', 3, /expected number/, "datasets[0].maxLength"],
  ['{"datasets": [\n{"data": "a",\n\n"tokeniser": "b"}]}', 4, /tokeniser/, "datasets[0].tokeniser"],
  ['{"recipes": {\n"a": {"data": "b"}}}', 2, /expected string/, "recipes.a.job"],
  ['{\n"format_version": 2, "novel": 1}', 2, /format version 2/, undefined],
  ["[]", 1, /expected object/, undefined],
])("a fault is reported with its line and cause: %s", (text, line, message, path) => {
  const problem = problemOf(text);
  expect([problem.code, problem.at.line, problem.at.path]).toEqual(["bad-project", line, path]);
  expect(problem.message).toMatch(message);
});

test.each([
  ['{"defaults": {"tokenizer": "a/b", "maxLenght": 8}, "datasets": [{"data": "x"}]}'],
  ['{"defaults": {"tokenizer": "a/b", "maxLength": "8"}, "datasets": [{"split": "test"}, {"data": "x"}], "extra": 1}'],
  ['{"defaults": {"tokenizer": "a/b"} "datasets": [{"data": "x"}]}'],
])("a file with an error still gives its other settings: %s", (text) => {
  expect(readableOf(text)).toMatchObject({ defaults: { tokenizer: "a/b" }, datasets: [{ data: "x" }] });
});

test.each(['{"format_version": 2, "datasets": [{"data": "x"}]}', "[1]", '"text"'])("%s gives no settings", (text) => {
  expect(readableOf(text).datasets).toEqual([]);
});
