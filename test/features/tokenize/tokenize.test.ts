import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parquetReadObjects } from "hyparquet";
import { Tokenizer } from "tokenizers";
import { expect, test } from "vitest";
import { INSTRUCT_TEMPLATE } from "../../../src/features/train-tokenizer/instruct";
import { cli, cliJson } from "../../support/cli";
import { jsonl, readJsonl, repository, scratchFile, scratchFolder } from "../../support/files";
import { contentsOf, readJson, savedRows } from "../../support/outputs";
import goldens from "../train-tokenizer/goldens/trained.json";

const EOS = 2;
const corpus = join(repository, "samples/corpus.jsonl");
const tokenizer = dirname(scratchFile("tokenizer.json", JSON.stringify(goldens.gpt2)));
scratchFile("chat_template.jinja", INSTRUCT_TEMPLATE, tokenizer);
const rust = Tokenizer.fromString(JSON.stringify(goldens.gpt2));
const idsOf = async (text) => (await rust.encode(text)).getIds();
const documents = await Promise.all(readJsonl(corpus).map(async ({ text }) => [...(await idsOf(text)), EOS]));

const fresh = (name = "out") => join(scratchFolder(), name);
const command = (data, out, ...flags) => ["tokenize", data, "--tokenizer", tokenizer, "--out", out, ...flags];
const chat = (question, answer) => ({
  messages: [
    { role: "user", content: question },
    { role: "assistant", content: answer },
  ],
});

test("labels are -100 outside the answer, in a saved folder and in Parquet alike", async () => {
  const data = scratchFile("a.jsonl", jsonl([chat("Why?", "The tide.")]));
  const [folder, file] = [fresh(), fresh("a.parquet")];
  const [result] = await Promise.all([cliJson(command(data, folder)), cliJson(command(data, file))]);
  const prompt = await idsOf("<s><|user|>\nWhy?<|end|>\n<|bot|>\n");
  const answer = await idsOf("The tide.<|end|>\n</s>");
  const input_ids = [...prompt, ...answer];
  const row = { input_ids, attention_mask: input_ids.map(() => 1), labels: [...prompt.map(() => -100), ...answer] };
  expect(savedRows(folder)).toEqual([row]);
  expect(await parquetReadObjects({ file: new Uint8Array(readFileSync(file)).buffer })).toEqual([row]);
  expect(result).toMatchObject({ num_tokens: input_ids.length, num_trained_tokens: answer.length, padding_share: 0 });
});

test.each([
  ["a.jsonl.gz", true],
  ["a.NPY", true],
  ["qwen2.5", false],
])("a folder named %s is warned of: %s", async (name, isWarned) => {
  const out = fresh(name);
  const { stderr } = await cli(command(scratchFile("a.jsonl", jsonl([chat("Why?", "The tide.")])), out));
  expect(savedRows(out)).toHaveLength(1);
  expect(stderr.includes("so this is a folder")).toBe(isWarned);
});

test("a row that the cut leaves with no label is dropped and reported", async () => {
  const rows = [chat("a", "b ".repeat(50)), chat("a ".repeat(80), "b"), { messages: 4 }];
  const out = fresh();
  const result = await cliJson(command(scratchFile("a.jsonl", jsonl(rows)), out, "--max-length", 48));
  expect(savedRows(out).map((row) => row.input_ids.length)).toEqual([48]);
  expect(result).toMatchObject({ num_truncated: 1, num_skipped: 1, dropped: { nothing_to_train: 1, too_long: 0 } });
  expect(result.problems.map(({ code, at }) => [code, at.line])).toEqual([
    ["no-trained-tokens", 2],
    ["invalid-row", 3],
  ]);
});

test("packing with --overflow split keeps every token, in rows no longer than the maximum", async () => {
  const out = fresh();
  const result = await cliJson(command(corpus, out, "--max-length", 64, "--pack", "--overflow", "split"));
  const rows = savedRows(out);
  expect(Math.max(...rows.map((row) => row.input_ids.length))).toBe(64);
  const unpacked = rows.flatMap((row) => row.seq_lengths.map((length) => row.input_ids.splice(0, length).join()));
  const pieces = documents.flatMap((ids) => [0, 64, 128].map((at) => ids.slice(at, at + 64).join()).filter(Boolean));
  expect(unpacked.sort()).toEqual(pieces.sort());
  expect(result.padding_share).toBeCloseTo(1 - documents.flat().length / (64 * rows.length), 12);
});

test("a .bin file holds the ids end to end, and its validation split holds the other rows", async () => {
  const [short, wide] = [fresh("a.bin"), fresh("a.bin")];
  const [result] = await Promise.all([
    cliJson(command(corpus, short)),
    cliJson(command(corpus, wide, "--dtype", "uint32", "--validation", 0.25)),
  ]);
  const read = (Type, path) => [...new Type(new Uint8Array(readFileSync(path)).buffer)];
  expect(result.dtype).toBe("uint16");
  expect(read(Uint16Array, short)).toEqual(documents.flat());
  const [train, validation] = [wide, wide.replace(/bin$/, "validation.bin")].map((path) => read(Uint32Array, path));
  expect(validation.filter((id) => id === EOS)).toHaveLength(12);
  expect([...train, ...validation].sort()).toEqual(documents.flat().sort());
  expect(readJson(`${wide}.tokenloom-manifest.json`).dtype).toBe("uint32");
  expect((await cli(command(corpus, wide, "--force"))).stderr).toContain("split is from an earlier run");
});

test("parts merge to the bytes of a single run, with packing and a validation split", async () => {
  const padding = " ".repeat(1000);
  const rows = Array.from({ length: 5000 }, (_, row) => ({ text: `${row} ${"the ".repeat(row % 23)}`, padding }));
  const data = scratchFile("a.jsonl", jsonl(rows));
  const [whole, merged, parts] = [fresh(), fresh(), scratchFolder()];
  const flags = ["--max-length", 32, "--pack", "--validation", 0.1, "--seed", 7];
  await Promise.all([
    cliJson(command(data, whole, ...flags)),
    ...[0, 1].map((index) => cliJson(command(data, join(parts, `${index}`), ...flags, "--shard", `${index}/2`))),
  ]);
  expect((await cliJson(["merge", parts, "--out", merged])).splits.validation.num_sequences).toBe(500);
  expect(contentsOf(merged)).toEqual(contentsOf(whole));
  expect(readJson(whole, "dataset_dict.json").splits).toEqual(["train", "validation"]);
});

test.each([
  [[{ text: "a" }], "out", ["--pack"], "Packing needs a maximum length. Try --max-length"],
  [[{ text: "a" }], "a.bin", ["--pack", "--max-length", 8], "no rows to pack"],
  [[{ text: "a" }], "out", ["--validation", 0.001], "validation split is empty"],
  [[{ text: "a b c d" }], "out", ["--max-length", 1, "--overflow", "drop"], "No row is left"],
  [[{ prompt: "a", chosen: "b", rejected: "c" }], "out", [], "Use collate"],
  [[{ input_ids: [700] }], "a.bin", [], "The id 700 is not in"],
])("%j to %s with %j is refused", async (rows, name, flags, message) => {
  const out = fresh(name);
  const { code, stderr } = await cli(command(scratchFile("a.jsonl", jsonl(rows)), out, ...flags));
  expect(stderr).toContain(message);
  expect([code, contentsOf(dirname(out))]).toEqual([2, {}]);
});

test("uint16 is refused for a vocabulary that it cannot hold", async () => {
  expect((await cli(["tokenize", corpus, "--out", fresh("a.bin"), "--dtype", "uint16"])).stderr).toContain(
    "holds 65,536",
  );
});

test("a part of the first format still merges", async () => {
  const out = fresh();
  await cliJson(["merge", join(repository, "test/stored/tokenize-v1.part"), "--out", out]);
  expect(savedRows(out).map(({ input_ids }) => input_ids)).toEqual([
    [263, 225, 71, 261, 225, 69, 82, 72, 225, 263, 225, 76, 261, EOS],
    [263, 225, 70, 261, EOS],
  ]);
});
