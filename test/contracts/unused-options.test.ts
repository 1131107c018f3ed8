import { expect, test } from "vitest";
import { jobs } from "../../src/contracts/jobs";
import { parseOptions } from "../../src/contracts/parse-options";
import { unusedOptions } from "../../src/contracts/unused-options";
import { cli, cliJson } from "../support/cli";

test.each([
  ["stats", { overflow: "left" }, ["overflow"]],
  ["stats", { overflow: "left", maxLength: 9 }, []],
  ["stats", { noTemplate: true, trainOn: "last", template: "a" }, ["template", "train on"]],
  ["check", { overlapNgram: 3 }, ["overlap ngram"]],
  ["convert", { out: "b", to: "same", map: { text: "a" }, tokenizer: "c" }, ["map", "tokenizer"]],
  ["convert", { out: "b", to: "same" }, []],
  ["tokenize", { out: "b", seed: 3 }, ["seed"]],
  ["pairs", { out: "b", temperature: 0.5 }, ["temperature"]],
  ["pairs", { out: "b" }, []],
])("%s with %o warns of %o", (name, options, unused) => {
  const job = jobs.find((job) => job.name === name);
  const warnings = unusedOptions(job, parseOptions(job, { data: "a", ...options }));
  expect(warnings.map(({ message }) => message.split('"')[1])).toEqual(unused);
});

test("the warning reaches the terminal", async () => {
  const { stderr } = await cli(["stats", "samples/chat.jsonl", "--overflow", "left"]);
  expect(stderr).toContain('"overflow" has no effect');
});

test("a variable that the template never reads is warned of", async () => {
  const { problems } = await cliJson(["stats", "samples/chat.jsonl", "--var", "thinking=false", "--var", "tools=[]"]);
  expect(problems).toMatchObject([{ code: "unused-option", message: expect.stringContaining('"thinking"') }]);
});
