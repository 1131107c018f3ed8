import { join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { localSources } from "../../src/io/local";
import { scratchFile, scratchFolder } from "../support/files";
import folders from "./folders.json";

async function chosen(names, options = {}, pattern = "", texts = {}) {
  const folder = scratchFolder();
  for (const name of names) scratchFile(name, "{}\n", folder);
  for (const [name, text] of Object.entries(texts)) scratchFile(name, text, folder);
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

// The peers suite holds these cases against load_dataset.
test.each(Object.entries(folders))("a folder with %s is read as load_dataset reads it", async (_, example) => {
  const { files, card, config, split, reads, refused, names = [] } = example;
  const warnings = [];
  const options = { config, split, warn: ({ message }) => warnings.push(message) };
  const texts = card ? { "README.md": `---\nconfigs: ${card}\n---\n` } : {};
  expect(await chosen(files, options, "", texts).catch(({ problem }) => problem.code)).toEqual(reads ?? refused);
  expect(warnings).toEqual(names.map((name) => expect.stringContaining(name)));
});

test("what may hold rows and is not read is named", async () => {
  const warnings = [];
  const names = ["a.jsonl", "meta.json", "b.jsonl.lz4", "c.tar", "d.txt", "e.py", "f.png"];
  expect(await chosen(names, { warn: ({ message }) => warnings.push(message) })).toEqual(["a.jsonl"]);
  expect(warnings).toEqual([expect.stringContaining(": b.jsonl.lz4, c.tar, d.txt, meta.json.")]);
});

test("a key of the card that changes the rows is named", async () => {
  const warnings = [];
  const card = { "README.md": "---\nconfigs: [{config_name: a, field: items}]\n---" };
  await chosen(["a.json"], { warn: ({ message }) => warnings.push(message) }, "", card);
  expect(warnings).toEqual([expect.stringContaining("sets field")]);
});

test.each([
  ["a.jsonl", { split: "test" }, ["unused-option"]],
  ["*.jsonl", { config: "en" }, ["unused-option"]],
  ["a.jsonl", { split: "train" }, []],
  ["dev.jsonl", { split: "validation" }, []],
])("the choice of a split or config beside %s is warned of if it has no effect: %o", async (name, options, codes) => {
  const warnings = [];
  await chosen(["a.jsonl", "dev.jsonl"], { ...options, warn: ({ code }) => warnings.push(code) }, name);
  expect(warnings).toEqual(codes);
});
