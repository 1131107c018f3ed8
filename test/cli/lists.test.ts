import { Command } from "commander";
import { expect, test } from "vitest";
import { addFlags, optionsOf } from "../../src/cli/flags";
import { spreadLists } from "../../src/cli/lists";
import { jobs } from "../../src/contracts/jobs";
import { cli } from "../support/cli";
import { repository } from "../support/files";

function optionsFrom(line, settings) {
  const [name, ...args] = line.split(" ");
  const job = jobs.find((candidate) => candidate.name === name);
  const command = addFlags(new Command(name).exitOverride(), job);
  return optionsOf(command.parse(spreadLists(command, args, settings), { from: "user" }), job);
}

const ignore = ["duplicate", "mojibake"];

test.each([
  ["check d --ignore duplicate mojibake", { data: "d", ignore }],
  ["check --ignore duplicate mojibake d", { data: "d", ignore }],
  ["check --ignore duplicate --ignore mojibake d", { data: "d", ignore }],
  ["check --ignore=duplicate mojibake -", { data: "-", ignore }],
  ["check --ignore duplicate mojibake -- --d", { data: "--d", ignore }],
  ["check --ignore duplicate mojibake --strict d", { data: "d", ignore, strict: true }],
  ["check --ignore duplicate mojibake", { ignore }],
  ["check --ignore duplicate d --against a b", { data: "d", ignore: ["duplicate"], against: ["a", "b"] }],
  ["check --against a d", { data: "d", against: ["a"] }],
  ["check --against a --against b", { against: ["a", "b"] }],
  ["clean d --drop duplicate mojibake --out o", { data: "d", drop: ignore, out: "o" }],
  ["compare --tokenizer a b d", { data: "d", tokenizers: ["a", "b"] }],
  ["stats --map user=q assistant=a d/split=train", { data: "d/split=train", map: { user: "q", assistant: "a" } }],
  ["train-tokenizer --special-token <a> <b=c> d", { data: "d", specialTokens: ["<a>", "<b=c>"] }],
  ["train-tokenizer --special-token a - --special-token b c", { data: "-", specialTokens: ["a", "b", "c"] }],
  ["bundle --stop-token </s> <end> --start-token <s>", { stopTokens: ["</s>", "<end>"], startToken: "<s>" }],
])("%s gives each word to its flag or to DATA", (line, expected) => {
  expect(optionsFrom(line)).toEqual(expected);
});

test("a recipe's DATA is replaced only by a word that can be no value", () => {
  expect(optionsFrom("check --against a b", { hasData: true })).toEqual({ against: ["a", "b"] });
  expect(optionsFrom("check --ignore duplicate d", { hasData: true })).toEqual({ ignore: ["duplicate"], data: "d" });
});

test("the CLI takes several codes before DATA, and names a misspelt one", async () => {
  const check = (...codes) => cli(["check", "--json", "--only", ...codes, "samples/faulty.jsonl"], { cwd: repository });
  const { counts } = JSON.parse((await check("duplicate", "invalid-json")).stdout);
  expect(Object.keys(counts).sort()).toEqual(["duplicate", "invalid-json"]);
  expect(await check("duplicate", "mojibak")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--only cannot be "mojibak"'),
  });
});
