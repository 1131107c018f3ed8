import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dataStamp } from "../../src/extension/data-stamp";
import { scratchFile, scratchFolder } from "../support/files";

test("a folder's stamp changes with a shard inside it, and not with a hidden file", async () => {
  const folder = scratchFolder();
  const shard = scratchFile("train/0.jsonl", "{}\n", folder);
  const before = await dataStamp(folder);
  scratchFile(".cache/lock", "", folder);
  expect(await dataStamp(folder)).toBe(before);
  appendFileSync(shard, "{}\n");
  expect(await dataStamp(folder)).not.toBe(before);
});

test("a glob's stamp changes when a match grows or appears, and not with another file", async () => {
  const folder = scratchFolder();
  const shard = scratchFile("0.jsonl", "{}\n", folder);
  const stamp = (): Promise<string> => dataStamp(join(folder, "*.jsonl"));
  const first = await stamp();
  scratchFile("notes.txt", "", folder);
  expect(await stamp()).toBe(first);
  appendFileSync(shard, "{}\n");
  const second = await stamp();
  scratchFile("1.jsonl", "{}\n", folder);
  expect(new Set([first, second, await stamp()]).size).toBe(3);
});
