import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { stampOf } from "../../../src/extension/report/stamp";
import { scratchFile, scratchFolder } from "../../support/files";

test("a folder's stamp changes with a shard inside it, and not with a hidden file", async () => {
  const folder = scratchFolder();
  const shard = scratchFile("train/0.jsonl", "{}\n", folder);
  const before = await stampOf(folder);
  scratchFile(".cache/lock", "", folder);
  expect(await stampOf(folder)).toBe(before);
  appendFileSync(shard, "{}\n");
  expect(await stampOf(folder)).not.toBe(before);
});
