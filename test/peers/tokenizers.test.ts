import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTokenizer, tokenizerSpecFromBytes } from "../../src/core/tokenizer/load";
import { assetsFolder, load, mismatches, someAddedTokens } from "../core/tokenizer/support";
import { awkwardTexts } from "../core/tokenizer/texts";
import { packagedTokenizer, readJsonl, repository } from "../support/files";
import { askPeer, realData } from "./support";

const reference = join(import.meta.dirname, "tokenizers/reference.py");

const onHub = {
  "GPT-2": ["openai-community/gpt2", "tokenizer.json"],
  SmolLM2: ["HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json"],
  RoBERTa: ["FacebookAI/roberta-base", "tokenizer.json"],
  BERT: ["google-bert/bert-base-uncased", "tokenizer.json"],
  "multilingual BERT": ["google-bert/bert-base-multilingual-cased", "tokenizer.json"],
  T5: ["google-t5/t5-small", "tokenizer.json"],
  "T5's .model": ["google-t5/t5-small", "spiece.model"],
  "XLM-R": ["FacebookAI/xlm-roberta-base", "tokenizer.json"],
  "XLM-R's .model": ["FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model"],
};
const fetched = await askPeer(reference, { fetch: Object.values(onHub) });
const packaged = ["llama3_1", "qwen3", "deepseek_v3", "gptoss", "gemma3", "llama2"];
const files = {
  ...Object.fromEntries(Object.keys(onHub).map((name, index) => [name, fetched[index]])),
  ...Object.fromEntries(packaged.map((name) => [name, join(packagedTokenizer(name), "tokenizer.json")])),
  "Llama 2's .model": realData("tokenizers/llama2.model"),
  "the built-in tokenizer": join(assetsFolder, "o200k-chatml/tokenizer.json"),
};

const paragraphs = (language) =>
  JSON.parse(readFileSync(realData(`text/xquad.${language}.json`), "utf8"))
    .data.flatMap((article) => article.paragraphs.map(({ context }) => context))
    .slice(0, 20);
const code = ["assembly/cache.ts", "bench/make-corpus.py", "src/json/parse.ts"];
const realTexts = [
  ...["ar", "hi", "ru", "th"].flatMap(paragraphs),
  ...JSON.parse(readFileSync(realData("chat/alpaca_zh.json"), "utf8"))
    .slice(0, 60)
    .map(({ output }) => output),
  ...readJsonl(realData("text/c4.jsonl"))
    .slice(0, 30)
    .map(({ text }) => text),
  ...code.map((path) => readFileSync(join(repository, path), "utf8")),
];
const longWord = readFileSync(realData("text/wikipedia.txt"), "utf8")
  .replace(/[^a-z]/g, "")
  .repeat(2)
  .slice(0, 2 ** 20);
/** One of each family, since a megabyte costs the references a second or two. */
const getsLongWord = ["llama3_1", "llama2", "Llama 2's .model", "BERT", "T5", "T5's .model"];
const getsGeneralEngine = ["GPT-2", "SmolLM2", "qwen3", "llama2"];

/** The same tokenizer with one more normalizer, which changes nothing and which the fast engine does not know. */
async function generalTwin(file) {
  const json = JSON.parse(readFileSync(file, "utf8"));
  const idle = { type: "Replace", pattern: { String: "?" }, content: "?" };
  json.normalizer = { type: "Sequence", normalizers: [json.normalizer ?? [], idle].flat() };
  return createTokenizer(await tokenizerSpecFromBytes(Buffer.from(JSON.stringify(json)), file, { assetsFolder }));
}

test.each(Object.keys(files))("%s gives the reference's ids on real text, code and random Unicode", async (name) => {
  const file = files[name];
  const tokenizer = await load(file);
  const short = [...realTexts, ...awkwardTexts(1500, someAddedTokens(tokenizer), 4)];
  const expected = await askPeer(reference, {
    file,
    texts: getsLongWord.includes(name) ? [...short, longWord] : short,
  });
  expect(tokenizer.info.engine).toBe("fast");
  expect(mismatches(tokenizer, short, expected)).toEqual([]);
  if (getsLongWord.includes(name)) expect(tokenizer.encode(longWord).join() === expected.at(-1).join()).toBe(true);
  if (!getsGeneralEngine.includes(name)) return;
  const general = await generalTwin(file);
  expect(general.info.engine).toBe("general");
  expect(short.filter((text, index) => general.encode(text).join() !== expected[index].join())).toEqual([]);
});

test.each(["BERT", "multilingual BERT", "T5", "XLM-R", "qwen3"])(
  "%s gives the ids of tokenizers 1 too",
  async (name) => {
    const tokenizer = await load(files[name]);
    const texts = [...realTexts, ...awkwardTexts(500, someAddedTokens(tokenizer), 6)];
    const ask = (environment) => askPeer(reference, { file: files[name], texts }, environment);
    const [newer, older] = [await ask("bench-tokenizers1"), await ask("core")];
    // The versions differ on a few rare characters. There the one that transformers uses counts.
    const disputed = texts.flatMap((_, index) => (newer[index].join() === older[index].join() ? [] : [index]));
    expect(disputed.filter((index) => index < realTexts.length)).toEqual([]);
    expect(disputed.length).toBeLessThan(texts.length / 4);
    expect(mismatches(tokenizer, texts, older)).toEqual([]);
  },
);
