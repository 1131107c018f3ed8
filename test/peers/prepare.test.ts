import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { splitPatterns } from "../../src/core/tokenizer/patterns";
import { load } from "../core/tokenizer/support";
import { cliJson } from "../support/cli";
import { jsonl, packagedTokenizer, readJsonl, repository, scratchFile, scratchFolder } from "../support/files";
import { readJson } from "../support/outputs";
import { askPeer, realData } from "./support";

const script = (name) => join(import.meta.dirname, "prepare", name);
const corpusOf = (texts) => scratchFile("corpus.jsonl", jsonl(texts.map((text) => ({ text }))));
const english = () => readJsonl(realData("text/c4.jsonl")).map(({ text }) => text);

/** Source files of installed packages, until there is enough for 32,000 tokens. */
function code() {
  return ["assemblyscript/std", "undici/lib", "zod/src", "@types/node"].flatMap((name) => {
    const folder = join(repository, "node_modules", name);
    const files = readdirSync(folder, { recursive: true }).filter((file) => /\.[jt]s$/.test(file));
    return files.map((file) => readFileSync(join(folder, file), "utf8"));
  });
}

function mixedScripts() {
  const articles = ["ar", "hi", "ru", "th"].flatMap(
    (language) => readJson(realData(`text/xquad.${language}.json`)).data,
  );
  return [
    ...articles.flatMap(({ paragraphs }) => paragraphs.map(({ context }) => context)),
    ...readJson(realData("chat/alpaca_zh.json")).map(({ output }) => output),
  ];
}

async function expectSameAsRust(cases) {
  const sizes = [];
  for (const one of cases) {
    one.out = scratchFolder();
    const flags = ["--vocab-size", one.vocab_size, "--min-frequency", one.min_frequency, "--pattern", one.pattern];
    sizes.push((await cliJson(["train-tokenizer", one.data, "--out", one.out, ...flags])).vocab_size);
    if (one.pattern !== "gpt2") one.regex = splitPatterns[one.pattern];
  }
  expect(await askPeer(script("train.py"), cases)).toEqual(cases.map(() => null));
  return sizes;
}

test.each([
  [
    "English",
    () => [
      ...english(),
      ...readFileSync(realData("text/wikipedia.txt"), "utf8").split("\n"),
      ...readJson(realData("pairs/dpo_sharegpt_en.json")).map(({ chosen }) => chosen.value),
      ...readJson(realData("chat/alpaca_en.json")).map(({ output }) => output),
    ],
  ],
  ["code", code],
  ["mixed scripts", mixedScripts],
])("vocabulary and merges are Rust's at 1,000, 8,000 and 32,000: %s", async (_, texts) => {
  const data = corpusOf(texts());
  const sizes = [1000, 8000, 32_000];
  const cases = sizes.map((vocab_size) => ({ data, vocab_size, min_frequency: 2, pattern: "gpt2" }));
  expect(await expectSameAsRust(cases)).toEqual(sizes);
});

test("the Llama 3 and o200k patterns train as in Rust", async () => {
  const data = corpusOf([
    ...english(),
    ...code().slice(0, 40),
    ...mixedScripts().filter((_, index) => index % 4 === 0),
  ]);
  await expectSameAsRust(["llama3", "o200k"].map((pattern) => ({ data, vocab_size: 8000, min_frequency: 2, pattern })));
});

test("random corpora train as in Rust", async () => {
  const unit = fc.oneof(
    { weight: 9, arbitrary: fc.constantFrom(..."aaabAB  \n\r\t12.'sé好\u0301\u0085\ufeff🙂", "<s>", "'ll") },
    fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
  );
  const corpus = fc.record({
    data: fc
      .array(fc.string({ unit, maxLength: 200, size: "max" }), { minLength: 20, maxLength: 200, size: "max" })
      .map(corpusOf),
    vocab_size: fc.integer({ min: 261, max: 3000 }),
    min_frequency: fc.integer({ min: 0, max: 4 }),
    pattern: fc.constantFrom("gpt2", "llama3", "o200k"),
  });
  await expectSameAsRust(fc.sample(corpus, 12));
});

describe("Python trainers", () => {
  const folder = scratchFolder();
  const at = (...path) => join(folder, ...path);
  const [trained, extended] = [at("trained/prepared_tokenizer"), at("extended/prepared_tokenizer")];
  const outputs = { saved: at("saved"), parquet: at("a.parquet"), packed: at("packed"), bin: at("a.bin") };
  const dataset = at("trained/prepared_dataset");
  const turns = (...pairs) => pairs.map(([role, content]) => ({ role, content }));
  const written = turns(["user", "a"], ["assistant", "b"], ["user", " 好\n"], ["assistant", "d "]);
  const refused = [
    turns(["user", "a"], ["user", "b"]),
    turns(["system", "a"], ["user", "b"]),
    turns(["assistant", "a"]),
  ];
  let chats = [];
  let ourIds = [];
  let packedResult = {};

  beforeAll(async () => {
    const real = readJsonl(realData("chat/gsm8k_messages.jsonl")).slice(0, 60);
    chats = [written, ...real.map(({ messages }) => messages.filter(({ role }) => role !== "system"))];
    const data = scratchFile("chat.jsonl", jsonl(chats.map((messages) => ({ messages }))));
    const prepare = ["prepare", realData("text/c4.jsonl"), "--shard-index", 1, "--shard-size", 100, "--instruct"];
    await cliJson([...prepare, "--out", at("trained"), "--vocab-size", 1000, "--special-token", "<|tool|>"]);
    await cliJson([...prepare, "--out", at("extended"), "--tokenizer", packagedTokenizer("llama2")]);
    const tokenize = (source, out, ...flags) =>
      cliJson(["tokenize", source, "--tokenizer", trained, "--out", out, ...flags]);
    await tokenize(data, outputs.saved);
    await tokenize(data, outputs.parquet);
    await tokenize(dataset, outputs.bin);
    packedResult = await tokenize(data, outputs.packed, "--max-length", 512, "--pack", "--validation", 0.1);
    const tokenizers = await Promise.all([trained, packagedTokenizer("llama2")].map(load));
    const texts = english().slice(100, 200);
    ourIds = tokenizers.map((tokenizer) => texts.map((text) => [...tokenizer.encode(text)]));
  });

  test.each([
    ["4", "transformers4"],
    ["5", "core"],
  ])("transformers %s and its datasets load every output and give our ids and chat text", async (_, environment) => {
    const ask = {
      ...outputs,
      dataset,
      tokenizers: [trained, extended],
      chats: [...chats, ...refused],
      cache: scratchFolder(),
    };
    const found = await askPeer(script("load.py"), ask, environment);
    const [own, grown] = found.tokenizers;
    expect(found.texts).toEqual(english().slice(100, 200));
    expect(own).toMatchObject({ size: 1003, named: [0, 1, 2, 3, 4], keys: ["input_ids", "attention_mask"] });
    expect(own.special).toEqual(expect.arrayContaining(["<|tool|>", "<|user|>", "<|bot|>", "<|end|>"]));
    expect(own.decoded).toEqual(found.texts);
    expect([own.ids, grown.ids]).toEqual(ourIds);
    expect(grown.size).toBe(32_003);
    const prompt = "<s><|user|>\na<|end|>\n<|bot|>\nb<|end|>\n</s><|user|>\n 好\n<|end|>\n<|bot|>\n";
    for (const { chats } of found.tokenizers)
      expect(chats[0]).toMatchObject({ prompt, text: `${prompt}d <|end|>\n</s>` });
    expect(own.chats.slice(chats.length).map(({ error }) => error.match(/alternate|not system/)[0])).toEqual([
      "alternate",
      "not system",
      "alternate",
    ]);
    const rows = own.chats
      .slice(0, chats.length)
      .map(({ input_ids, labels }) => ({ input_ids, attention_mask: input_ids.map(() => 1), labels }));
    expect(found.saved).toEqual(rows);
    expect(found.parquet).toEqual(rows);
    expect(found.bin).toEqual(own.ids.flatMap((ids) => [...ids, 2]));
    const { train, validation } = packedResult.splits;
    expect(found.splits).toEqual({ train: train.num_rows, validation: validation.num_rows });
  });

  test("a tiny model learns from plain rows under Trainer and from packed rows under SFTTrainer", async () => {
    const found = await askPeer(
      script("steps.py"),
      { ...outputs, tokenizer: trained, scratch: scratchFolder() },
      "training",
    );
    for (const losses of [found.plain, found.packed]) {
      expect(losses).toHaveLength(12);
      expect(losses[0]).toBeCloseTo(Math.log(1003), 0);
      expect(losses.at(-1)).toBeLessThan(losses[0] - 0.5);
    }
    expect(found.validation).toBeLessThan(found.packed[0]);
    const [restarts, numSequences] = found.restarts;
    expect([restarts, numSequences > 1]).toEqual([numSequences, true]);
  });
});
