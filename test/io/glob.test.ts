import { symlinkSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { filesOfPatterns } from "../../src/io/dataset-card";
import { globFiles, globMatcher } from "../../src/io/glob";
import { scratchFile, scratchFolder } from "../support/files";
import golden from "./goldens/globs.json";

function folderWith(names) {
  const folder = join(scratchFolder(), "runs [old]");
  for (const name of names) scratchFile(name, "{}\n", folder);
  return folder;
}

const found = async (folder, pattern) =>
  (await globFiles(join(folder, pattern))).map((path) => relative(folder, path).replaceAll(sep, "/")).sort();

test("a glob matches what it matches in datasets, in a listing and on disk", async () => {
  const folder = folderWith(golden.files);
  for (const [pattern, matches] of golden.patterns) {
    expect(golden.files.filter(globMatcher(pattern)).sort(), pattern).toEqual(matches.toSorted());
    expect(await found(folder, pattern), pattern).toEqual(matches.toSorted());
  }
});

test.each(golden.cards)("a card that lists %j gives the files that load_dataset reads", async (patterns, files) => {
  const warnings = [];
  const chosen = filesOfPatterns(
    patterns,
    async () => golden.files,
    "set",
    ({ message }) => warnings.push(message),
  );
  if (files) expect(await chosen).toEqual(files);
  else await expect(chosen).rejects.toThrow("lists absent.jsonl");
  expect(warnings).toEqual(patterns.includes("absent-*") ? [expect.stringContaining("absent-*")] : []);
});

test("a shell's braces and groups serve where nothing is spelled so, and plain brackets are never a group", async () => {
  const folder = folderWith(["a.jsonl", "b.jsonl", "c.jsonl", "Data 1/d.jsonl"]);
  expect(await found(folder, "{a,b}.jsonl")).toEqual(["a.jsonl", "b.jsonl"]);
  expect(await found(folder, "!(a).jsonl")).toEqual(["b.jsonl", "c.jsonl"]);
  expect(await found(folder, "Data (1)/*.jsonl")).toEqual([]);
});

test("links to folders are followed, and a loop ends", async () => {
  const folder = folderWith(["a/1.jsonl"]);
  symlinkSync(folderWith(["2.jsonl"]), join(folder, "linked"));
  symlinkSync(folder, join(folder, "a", "up"));
  expect(await found(folder, "**/*.jsonl")).toEqual(["a/1.jsonl", "linked/2.jsonl"]);
});
