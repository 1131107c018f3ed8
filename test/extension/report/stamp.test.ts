import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stampOf, stampOfTokenizer } from "../../../src/extension/report/stamp";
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

test("a glob's stamp changes when a match grows or appears, and not with another file", async () => {
  const folder = scratchFolder();
  const shard = scratchFile("0.jsonl", "{}\n", folder);
  const stamp = (): Promise<string> => stampOf(join(folder, "*.jsonl"));
  const first = await stamp();
  scratchFile("notes.txt", "", folder);
  expect(await stamp()).toBe(first);
  appendFileSync(shard, "{}\n");
  const second = await stamp();
  scratchFile("1.jsonl", "{}\n", folder);
  expect(new Set([first, second, await stamp()]).size).toBe(3);
});

test.each(["chat_template.jinja", "tokenizer_config.json", "additional_chat_templates/tools.jinja"])(
  "a tokenizer file's stamp changes with the %s beside it, and not with a dataset there",
  async (name) => {
    const folder = scratchFolder();
    const tokenizer = scratchFile("tokenizer.json", "{}", folder);
    const beside = scratchFile(name, "{}", folder);
    const before = await stampOfTokenizer(tokenizer);
    scratchFile("chat.jsonl", "{}\n", folder);
    expect(await stampOfTokenizer(tokenizer)).toBe(before);
    appendFileSync(beside, " ");
    expect(await stampOfTokenizer(tokenizer)).not.toBe(before);
  },
);
