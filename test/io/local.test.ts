import { join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { localSources } from "../../src/io/local";
import { scratchFile, scratchFolder } from "../support/files";

async function chosen(names, options = {}, pattern = "") {
  const folder = scratchFolder();
  for (const name of names) scratchFile(name, "{}\n", folder);
  const sources = await localSources(join(folder, pattern), options);
  return sources.map(({ path }) => relative(folder, path).replaceAll(sep, "/"));
}

test("a folder gives its data files in the order of their numbers, without notes and hidden files", async () => {
  const names = ["part-10.jsonl", "part-2.jsonl.gz", "README.md", "notes.txt", "dataset_info.json", ".cache/a.jsonl"];
  expect(await chosen(names)).toEqual(["part-2.jsonl.gz", "part-10.jsonl"]);
});

test("a folder with splits gives train and says so, or the split that is asked for", async () => {
  const names = ["my_train.csv", "my_dev.csv", "contest.csv"];
  const warnings = [];
  expect(await chosen(names, { warn: ({ code }) => warnings.push(code) })).toEqual(["my_train.csv"]);
  expect(warnings).toEqual(["files-left-out"]);
  expect(await chosen(names, { split: "validation" })).toEqual(["my_dev.csv"]);
  await expect(chosen(names, { split: "test" })).rejects.toThrow('no split "test"');
  const shards = ["data/train_sft-00000-of-00001.parquet", "data/train_gen-00000-of-00001.parquet"];
  expect(await chosen(shards, { split: "train_sft" })).toEqual([shards[0]]);
});

test("a glob gives its matches, and a file whose name looks like one gives itself", async () => {
  expect(await chosen(["a/1.dat", "b/c/2.dat", "3.txt"], {}, "**/*.dat")).toEqual(["a/1.dat", "b/c/2.dat"]);
  expect(await chosen(["a[1].jsonl", "a1.jsonl"], {}, "a[1].jsonl")).toEqual(["a[1].jsonl"]);
});

test("a path with nothing behind it names the cause", async () => {
  await expect(chosen([], {}, "missing.jsonl")).rejects.toThrow("no such file");
  await expect(chosen([], {}, "*.jsonl")).rejects.toThrow("No file matches");
  await expect(chosen(["README.md"])).rejects.toThrow("The folder holds no");
});
