import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { savedTokenizer } from "../../../src/contracts/prepare";
import { cli, cliJson } from "../../support/cli";
import { jsonl, parseJsonl, repository, scratchFile, scratchFolder } from "../../support/files";
import { contentsOf, readJson } from "../../support/outputs";
import goldens from "./goldens/trained.json";

const corpus = join(repository, "samples/corpus.jsonl");
const fresh = (name = "out") => join(scratchFolder(), name);
const sha256 = (path) => createHash("sha256").update(readFileSync(path)).digest("hex");

test("the curve changes nothing in the tokenizer, and the manifest's hashes are those of the files", async () => {
  const out = fresh();
  const result = await cliJson(["train-tokenizer", corpus, "--out", out, "--vocab-size", 700, "--curve"]);
  expect(readJson(out, "tokenizer.json")).toEqual(goldens.gpt2);
  expect(result.special_tokens).toEqual({ "<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "<mask>": 4 });
  expect(result.training.curve.num_held_out_rows).toBe(2);
  const manifest = readJson(out, "tokenloom-manifest.json");
  expect(manifest.inputs.files).toMatchObject([{ name: "corpus.jsonl", sha256: sha256(corpus) }]);
  expect(manifest.sha256["tokenizer.json"]).toBe(sha256(join(out, "tokenizer.json")));
});

test("instruct mode adds its tokens after the vocabulary, and its template trains the answers alone", async () => {
  const out = fresh();
  const result = await cliJson(["train-tokenizer", corpus, "--out", out, "--vocab-size", 300, "--instruct"]);
  expect(result).toMatchObject({
    vocab_size: 303,
    special_tokens: { "<|user|>": 300, "<|bot|>": 301, "<|end|>": 302 },
  });
  const turns = (...roles) => ({ messages: roles.map((role, index) => ({ role, content: `t${index}` })) });
  const rows = [turns("user", "assistant", "user"), turns("user", "user"), turns("system", "user"), turns("assistant")];
  const { stdout } = await cli(["render", "-", "--tokenizer", out, "--generation-prompt", "--json"], {
    input: jsonl(rows),
  });
  const [{ text, trained_spans, mask_source }, ...others] = parseJsonl(stdout);
  expect(text).toBe("<s><|user|>\nt0<|end|>\n<|bot|>\nt1<|end|>\n</s><|user|>\nt2<|end|>\n<|bot|>\n");
  expect(trained_spans.map((span) => text.slice(...span))).toEqual(["t1<|end|>\n</s>"]);
  expect(mask_source).toBe("template");
  expect(others).toEqual([]);
});

test("a small corpus gives a smaller vocabulary and a warning, and rows with no text are counted", async () => {
  const data = scratchFile("a.jsonl", jsonl([{ text: "aa aa" }, { text: null }, {}, { text: 4 }, { text: "\ud800" }]));
  const { stdout, stderr } = await cli(["train-tokenizer", data, "--out", fresh(), "--json"]);
  expect(stderr).toContain("too small for a vocabulary of 32,000: it gives 262");
  const result = JSON.parse(stdout);
  expect(result).toMatchObject({ vocab_size: 262, num_rows: 2, num_skipped: 3, problem_counts: { "null-text": 2 } });
  expect(result.problems[0].at).toMatchObject({ line: 2, path: "text" });
});

test.each([
  [[{ body: "a", id: 1 }], [], 'no column "text". The columns are: body, id.'],
  [[{ text: "a" }], ["--vocab-size", 261, "--special-token", "<x>"], "at least 262"],
  [[{ text: "a" }], ["--named-token", "end=x"], "bos, pad, eos, unk, mask"],
  [[{ text: "a" }, { text: null }], ["--strict"], "a.jsonl:2"],
  [[{ text: null }], [], "No row can be used"],
])("bad input is refused and nothing is written: %j %j", async (rows, flags, message) => {
  const out = fresh();
  const { code, stderr } = await cli(["train-tokenizer", scratchFile("a.jsonl", jsonl(rows)), "--out", out, ...flags]);
  expect([code, existsSync(out)]).toEqual([2, false]);
  expect(stderr).toContain(message);
});

test("conversations train on their contents, and a named token can have another text", async () => {
  const messages = [
    { role: "user", content: "zq" },
    { role: "assistant", content: "zq" },
  ];
  const out = fresh();
  await cliJson(["train-tokenizer", "-", "--out", out, "--named-token", "eos=<|stop|>"], {
    input: jsonl([{ messages }]),
  });
  expect(readJson(out, "tokenizer.json").model).toMatchObject({ merges: [["z", "q"]], vocab: { "<|stop|>": 2 } });
  expect(readJson(out, "tokenizer_config.json").eos_token).toBe("<|stop|>");
});

test("parts merge to the bytes of a single run", async () => {
  const rows = Array.from({ length: 9000 }, (_, row) => ({
    text: `${(row * 7919).toString(36)} ${"word ".repeat(100)}`,
  }));
  const data = scratchFile("a.jsonl", jsonl(rows));
  const [whole, merged, parts] = [fresh(), fresh(), scratchFolder()];
  const job = ["train-tokenizer", data, "--vocab-size", 600, "--curve"];
  await Promise.all([
    cliJson([...job, "--out", whole]),
    ...[0, 1].map((index) => cliJson([...job, "--shard", `${index}/2`, "--out", join(parts, `${index}`)])),
  ]);
  await cliJson(["merge", parts, "--out", merged]);
  expect(contentsOf(merged)).toEqual(contentsOf(whole));
});

test("a part and a manifest of the first format still open", async () => {
  const out = fresh();
  await cliJson(["merge", join(repository, "test/stored/train-tokenizer-v1.part"), "--out", out]);
  // The corpus was "the cat and the hat" and "the bat".
  expect(readJson(out, "tokenizer.json").model.merges.map((pair) => pair.join(" "))).toEqual(["a t", "h e", "t he"]);
  const manifest = readJson(repository, "test/stored/tokenloom-manifest-v1.json");
  expect(savedTokenizer.parse(manifest.tokenizer).training.num_merges).toBe(3);
  expect(manifest.sha256["tokenizer.json"]).toBe(sha256(join(out, "tokenizer.json")));
});
