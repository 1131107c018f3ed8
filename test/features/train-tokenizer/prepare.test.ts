import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Tokenizer } from "tokenizers";
import { expect, test } from "vitest";
import { TableWriter } from "../../../src/core/datasets/write";
import { cli, cliJson } from "../../support/cli";
import { jsonl, readJsonl, repository, scratchFile, scratchFolder } from "../../support/files";
import { contentsOf, readJson, savedRows } from "../../support/outputs";
import goldens from "./goldens/trained.json";

const corpus = join(repository, "samples/corpus.jsonl");
const rows = readJsonl(corpus);
const slice = (index, size) => ["--shard-index", index, "--shard-size", size, "--vocab-size", 300];

test("the tokenizer learns from the slice alone, and the folder's other files stay", async () => {
  const out = scratchFolder();
  const data = scratchFile("a.jsonl", jsonl([...rows.map(() => ({ text: "zzz zzz" })), ...rows, { text: "zzz" }]), out);
  const result = await cliJson([
    "prepare",
    data,
    "--out",
    out,
    "--shard-index",
    1,
    "--shard-size",
    rows.length,
    "--vocab-size",
    700,
  ]);
  expect(result.slice).toEqual({ start: rows.length, end: 2 * rows.length, short: false });
  expect(savedRows(out, "prepared_dataset")).toEqual(rows);
  expect(readJson(out, "prepared_tokenizer/tokenizer.json")).toEqual(goldens.gpt2);
  expect(existsSync(data)).toBe(true);
});

test("a short last slice says so, null text is skipped, and equal inputs give equal bytes anywhere", async () => {
  const content = jsonl([...rows.slice(0, 12), { text: null }, rows[12]]);
  const outs = [scratchFolder(), scratchFolder()];
  const [{ stdout, stderr }] = await Promise.all(
    outs.map((out) => cli(["prepare", scratchFile("a.jsonl", content), "--out", out, ...slice(1, 10), "--json"])),
  );
  expect(stderr).toContain("short: 4 rows of the 10");
  expect(JSON.parse(stdout)).toMatchObject({ num_rows: 3, num_skipped: 1, problems: [{ at: { line: 13 } }] });
  expect(savedRows(outs[0], "prepared_dataset")).toEqual(rows.slice(10, 13));
  expect(contentsOf(outs[1])).toEqual(contentsOf(outs[0]));
});

test("Parquet row groups before the slice are not read", async () => {
  const path = join(scratchFolder(), "a.parquet");
  const writer = await TableWriter.open(path, "parquet", [{ name: "text", type: "string" }]);
  const texts = Array.from({ length: 6000 }, (_, row) => `row ${row}`);
  for (const start of [0, 2000, 4000]) await writer.write([texts.slice(start, start + 2000)]);
  await writer.close();
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.fill(0xff, 4, bytes.length >> 1));
  const out = scratchFolder();
  await cliJson(["prepare", path, "--out", out, ...slice(3, 1500)]);
  expect(savedRows(out, "prepared_dataset").map(({ text }) => text)).toEqual(texts.slice(4500));
  expect((await cli(["prepare", path, "--out", scratchFolder(), ...slice(4, 1500)])).stderr).toContain(
    "only 6,000 rows",
  );
});

test("a slice past the end gives the row count, and leaves the earlier output whole", async () => {
  const out = scratchFolder();
  await cliJson(["prepare", corpus, "--out", out, ...slice(0, 24)]);
  const before = contentsOf(out);
  const { code, stderr } = await cli(["prepare", corpus, "--out", out, ...slice(2, 24), "--force"]);
  expect(code).toBe(2);
  expect(stderr).toContain("only 48 rows. The last shard index of this size is 1 (--shard-index).");
  expect(contentsOf(out)).toEqual(before);
});

test("an existing tokenizer keeps its ids, and new tokens come with a note on the embeddings", async () => {
  const existing = scratchFile("tokenizer.json", JSON.stringify(goldens.gpt2));
  const out = scratchFolder();
  const { stdout, stderr } = await cli([
    "prepare",
    corpus,
    "--out",
    out,
    "--tokenizer",
    existing,
    "--instruct",
    "--json",
  ]);
  expect(stderr).toContain("embeddings must grow to at least 703 rows");
  expect(JSON.parse(stdout).added_tokens).toEqual(["<|user|>", "<|bot|>", "<|end|>"]);
  const [before, after] = [existing, join(out, "prepared_tokenizer/tokenizer.json")].map((path) =>
    Tokenizer.fromFile(path),
  );
  const ids = (await before.encode(rows[0].text)).getIds();
  expect((await after.encode(`<|user|>${rows[0].text}<|end|>`)).getIds()).toEqual([700, ...ids, 702]);
});

test("an existing tokenizer is saved with its templates, in the form that old versions load", async () => {
  const folder = scratchFolder();
  const json = readFileSync(scratchFile("tokenizer.json", JSON.stringify(goldens.gpt2), folder), "latin1");
  const config = {
    tokenizer_class: "TokenizersBackend",
    eos_token: "</s>",
    extra_special_tokens: ["<mask>"],
    chat_template: "x",
  };
  scratchFile("tokenizer_config.json", JSON.stringify(config), folder);
  const out = scratchFolder();
  await cliJson(["prepare", corpus, "--out", out, "--tokenizer", folder]);
  const files = contentsOf(join(out, "prepared_tokenizer"));
  expect(files).toMatchObject({ "tokenizer.json": json, "chat_template.jinja": "x" });
  const saved = JSON.parse(files["tokenizer_config.json"]);
  expect(saved).toMatchObject({ tokenizer_class: "PreTrainedTokenizerFast", additional_special_tokens: ["<mask>"] });
  expect(saved).not.toHaveProperty("extra_special_tokens");
});

test.each([
  [["--shard-index", 1], "needs a shard size. Try --shard-size"],
  [["--tokenizer", "x", "--vocab-size", 500], "A vocabulary size is for training"],
  [["--field", "body"], "The columns are: text."],
])("%j is refused", async (flags, message) => {
  const { code, stderr } = await cli(["prepare", corpus, "--out", scratchFolder(), ...flags]);
  expect(code).toBe(2);
  expect(stderr).toContain(message);
});
