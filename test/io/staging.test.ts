import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { StagedOutput } from "../../src/io/staging";
import { scratchFile, scratchFolder } from "../support/files";

const claim = (target, options) => StagedOutput.claim(target, { force: true, inputs: [], ...options });
const codeOf = (promise) =>
  promise.then(
    () => "allowed",
    (error) => error.problem.code,
  );

test("a folder replaces an earlier output, and what else the user kept there stays", async () => {
  const target = join(scratchFolder(), "out");
  const before = [
    "chat_template.jinja",
    "dataset_dict.json",
    "model.safetensors",
    "tokenizer.json",
    "validation/state.json",
  ];
  for (const name of before) scratchFile(name, "old", target);
  const output = await claim(target);
  scratchFile("tokenizer.json", "new", output.path);
  expect(readFileSync(join(target, "tokenizer.json"), "utf8")).toBe("old");
  await output.commit();
  await output.discard();
  expect(readdirSync(target).map((name) => [name, readFileSync(join(target, name), "utf8")])).toEqual([
    ["model.safetensors", "old"],
    ["tokenizer.json", "new"],
  ]);
  expect(readdirSync(dirname(target))).toEqual(["out"]);
});

test("an output that exists needs force, unless it is an empty folder", async () => {
  expect(await codeOf(claim(scratchFile("out", ""), { force: false }))).toBe("output-exists");
  expect(await codeOf(claim(scratchFolder(), { force: false }))).toBe("allowed");
});

test("an input is never replaced: not itself, not through a link, and not with its folder", async () => {
  const input = scratchFile("data/rows.jsonl", "rows");
  const link = join(scratchFolder(), "link");
  symlinkSync(dirname(input), link, "junction");
  for (const target of [input, dirname(input), join(link, "rows.jsonl")]) {
    expect(await codeOf(claim(target, { inputs: [input] }))).toBe("output-is-input");
  }
  expect(await codeOf(claim(scratchFile("rows", "", dirname(input)), { inputs: [input] }))).toBe("allowed");
});

test("a file never replaces a folder that holds something", async () => {
  const output = await claim(dirname(scratchFile("model/weights", "precious")));
  writeFileSync(output.path, "file");
  expect(await codeOf(output.verify())).toBe("output-exists");
});

test("a second job on one output is refused until the first has ended", async () => {
  const target = join(scratchFolder(), "out");
  const first = await claim(target);
  expect(await codeOf(claim(target))).toBe("output-busy");
  await first.discard();
  expect(await codeOf(claim(target))).toBe("allowed");
});

test("the next run undoes a swap that was killed between its two renames", async () => {
  const target = dirname(scratchFile("out/old.txt", "old"));
  const killed = await claim(target);
  const staging = dirname(dirname(killed.path));
  mkdirSync(killed.path);
  renameSync(target, join(staging, "old"));
  utimesSync(staging, 0, 0);
  expect(await codeOf(claim(target, { force: false }))).toBe("output-exists");
  expect([readFileSync(join(target, "old.txt"), "utf8"), existsSync(staging)]).toEqual(["old", false]);
});
