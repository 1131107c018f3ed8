import fc from "fast-check";
import { BPE, byteLevelPreTokenizer, Tokenizer } from "tokenizers";
import { expect, test } from "vitest";
import { createWordCounter } from "../../../src/core/tokenizer/word-counter";
import { measureCurve } from "../../../src/features/train-tokenizer/curve";
import { planTraining } from "../../../src/features/train-tokenizer/plan";
import { trainedFolder } from "../../../src/features/train-tokenizer/tokenizer-files";
import { trainBpe } from "../../../src/features/train-tokenizer/train";
import { totalsOf, WordTable } from "../../../src/features/train-tokenizer/word-table";
import { assetsFolder } from "../../core/tokenizer/support";
import { readJsonl, repository, scratchFile } from "../../support/files";
import { readJson } from "../../support/outputs";
import goldens from "./goldens/trained.json";

const control = { signal: new AbortController().signal, progress() {} };
const corpus = readJsonl(`${repository}/samples/corpus.jsonl`).map(({ text }) => text);

function wordsOf(texts, pattern = "gpt2") {
  const counter = createWordCounter(pattern, { assetsFolder });
  for (const text of texts) counter.add(text);
  return counter.words();
}

async function tokenizerJson(texts, options) {
  const plan = planTraining({ instruct: false, ...options });
  return trainedFolder(await trainBpe(wordsOf(texts, plan.pattern), plan, control), plan).files["tokenizer.json"];
}

test.each([
  ["gpt2", { vocabSize: 700 }],
  ["llama3", { vocabSize: 500, pattern: "llama3" }],
  ["o200k", { vocabSize: 500, pattern: "o200k" }],
  ["own", { vocabSize: 400, minFrequency: 3, specialTokens: ["<|tool|>", "he", "e"] }],
])("tokenizer.json is what ByteLevelBPETokenizer saves: %s", async (name, options) => {
  expect(JSON.parse(await tokenizerJson(corpus, options))).toEqual(goldens[name]);
});

test("merges equal Rust's on random corpora full of ties and overlapping runs", async () => {
  const line = fc.string({ unit: fc.constantFrom(..."aaaabbc  é好1"), maxLength: 60, size: "max" });
  await fc.assert(
    fc.asyncProperty(fc.array(line, { minLength: 1, maxLength: 40, size: "max" }), async (lines) => {
      const texts = lines.map((text) => `${text}\n`);
      const rust = new Tokenizer(BPE.empty());
      rust.setPreTokenizer(byteLevelPreTokenizer(false, true));
      const file = scratchFile("corpus.txt", texts.join(""));
      rust.train([file]);
      rust.save(file);
      const settings = { vocabSize: 30_000, minFrequency: 0, specialTokens: [] };
      const { merges } = await trainBpe(wordsOf(texts), settings, control);
      expect(merges).toEqual(readJson(file).model.merges);
    }),
    { numRuns: 40 },
  );
});

test("counts past 2^32 keep their order", async () => {
  const words = { bytes: Buffer.from("abcd"), ends: Uint32Array.of(2, 4), counts: Float64Array.of(9, 2 ** 32 + 1) };
  const { merges } = await trainBpe(words, { vocabSize: 257, minFrequency: 2, specialTokens: [] }, control);
  expect(merges).toEqual([["c", "d"]]);
});

test("one word of a million equal bytes is halved again and again", async () => {
  const settings = { vocabSize: 300, minFrequency: 2, specialTokens: [] };
  const { tokens } = await trainBpe(wordsOf(["a".repeat(2 ** 20)]), settings, control);
  expect(tokens.slice(256).map(({ length }) => Math.log2(length))).toEqual([...Array(20).keys()].slice(1));
});

test("the counts of several threads add up to those of one", () => {
  const numbered = Array.from({ length: 5000 }, (_, index) => ` ${index % 3500}`);
  const texts = [...corpus, ...numbered];
  const table = new WordTable();
  for (const part of [texts.slice(0, 20), texts.slice(20, 3000), texts.slice(3000)]) table.add(wordsOf(part));
  expect(table.words).toEqual(wordsOf(texts));
  expect(totalsOf(table.words).numBytes).toBe(Buffer.byteLength(texts.join("")));
});

test("each point of the curve is Rust's token count of the held-out rows at that size", async () => {
  const [training, heldOut] = [corpus.slice(6), corpus.slice(0, 6)];
  const plan = planTraining({ vocabSize: 300 });
  const { points } = await measureCurve(wordsOf(training), { words: wordsOf(heldOut), numRows: 6 }, plan, control);
  expect(points.map((point) => point.vocab_size).slice(0, 3)).toEqual([261, 300, 500]);
  for (const point of points) {
    const rust = Tokenizer.fromString(await tokenizerJson(training, { vocabSize: point.vocab_size }));
    const encodings = await rust.encodeBatch(heldOut);
    expect(point.num_tokens).toBe(encodings.reduce((sum, encoding) => sum + encoding.getLength(), 0));
  }
});

test("a cancel stops the merging", async () => {
  const cancelled = { ...control, signal: AbortSignal.abort() };
  await expect(trainBpe(wordsOf(corpus), planTraining({}), cancelled)).rejects.toThrow(/abort/);
});
