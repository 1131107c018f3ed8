// GGUF files as tokenizers, against llama.cpp's own llama-tokenize.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runtimeProgram } from "../../scripts/python.mjs";
import { characterOfByte, spell } from "../../src/core/tokenizer/byte-spelling";
import { applyFrame } from "../../src/core/tokenizer/frame";
import { SPLITS } from "../../src/core/tokenizer/gguf/splits";
import { readSentencePieceModel } from "../../src/core/tokenizer/sentencepiece/model-proto";
import { load, mismatches, someAddedTokens } from "../core/tokenizer/support";
import { awkwardTexts } from "../core/tokenizer/texts";
import { packagedTokenizer, readJsonl, scratchFolder } from "../support/files";
import { vocabularyKeys, writeGgufModel } from "../support/gguf.mjs";
import { realData } from "./support";

const BREAK = "<|break|>";
const paragraphs = (language) =>
  JSON.parse(readFileSync(realData(`text/xquad.${language}.json`), "utf8")).data[0].paragraphs.map(
    ({ context }) => context,
  );
const realTexts = [
  ...["ar", "hi", "ru", "th"].flatMap(paragraphs),
  ...JSON.parse(readFileSync(realData("chat/alpaca_zh.json"), "utf8"))
    .slice(0, 10)
    .map(({ output }) => output),
  ...readJsonl(realData("text/c4.jsonl"))
    .slice(0, 10)
    .map(({ text }) => text),
];

/** With one more control token, which sets the texts apart in one run of llama-tokenize. */
function fileOf(keys) {
  const more = (name, value) =>
    keys[`tokenizer.ggml.${name}`] && {
      [`tokenizer.ggml.${name}`]: keys[`tokenizer.ggml.${name}`].constructor.from([
        ...keys[`tokenizer.ggml.${name}`],
        value,
      ]),
    };
  return writeGgufModel(join(scratchFolder(), "model.gguf"), {
    ...keys,
    ...more("tokens", BREAK),
    ...more("token_type", 3),
    ...more("scores", 0),
  });
}

/** llama.cpp's Unicode tables are of another year than Rust's, so characters that either may lack are left out. */
const isSettled = (text) => !/[\p{Cn}\u088f\u0897\u{105c0}-\u{1e5ff}]/u.test(text.replace(/𝐀/gu, ""));

async function compare(keys, textsOf) {
  const file = fileOf(keys);
  const tokenizer = await load(file);
  const texts = textsOf(tokenizer).filter(isSettled);
  const { stdout, stderr } = spawnSync(
    runtimeProgram("llama.cpp", "llama-tokenize"),
    ["-m", file, "--stdin", "--no-escape", "--ids"],
    {
      input: BREAK + texts.join(BREAK) + BREAK,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    },
  );
  expect(stdout, stderr.slice(-500)).toMatch(/^\[/);
  const parts = [[]];
  for (const id of JSON.parse(stdout)) id === tokenizer.tokenToId(BREAK) ? parts.push([]) : parts.at(-1).push(id);
  expect(mismatches(tokenizer, texts, parts.slice(1))).toEqual([]);
  expect([...applyFrame(tokenizer.frames.single, []).ids]).toEqual([...parts[0], ...parts.at(-1)]);
  const stops = [...stderr.matchAll(/EOG token\s+= (\d+)/g)].map(([, id]) => Number(id));
  expect(tokenizer.config.stopIds.toSorted()).toEqual(stops.sort());
  return tokenizer;
}

function piecesKeys(change = (piece) => piece) {
  const path = realData("tokenizers/llama2.model");
  const pieces = readSentencePieceModel(readFileSync(path), path).pieces.map(change);
  const types = ["", "normal", "unknown", "control", "user-defined", "unused", "byte"];
  return {
    "tokenizer.ggml.model": "llama",
    "tokenizer.ggml.tokens": pieces.map(({ text }) => text),
    "tokenizer.ggml.scores": Float32Array.from(pieces, ({ score }) => score),
    "tokenizer.ggml.token_type": Int32Array.from(pieces, ({ type }) => types.indexOf(type)),
  };
}

const packaged = (name, keys) => () => vocabularyKeys(packagedTokenizer(name), keys);

test.each([
  ["Llama 3", "fast", packaged("llama3_1", { pre: "llama-bpe", add_bos_token: undefined })],
  ["Qwen 3", "fast", packaged("qwen3", { pre: "qwen2" })],
  ["Gemma 3", "fast", packaged("gemma3", { add_space_prefix: false })],
  ["Gemma 3's vocabulary in Gemma 4's form", "fast", packaged("gemma3", { model: "gemma4", add_bos_token: false })],
  ["gpt-oss", "fast", packaged("gptoss", { pre: "gpt-4o" })],
  ["Llama 2", "fast", () => piecesKeys()],
  [
    "Llama 2 without a letter",
    "general",
    () => piecesKeys((piece) => (piece.text === "ю" ? { ...piece, text: "[PAD1]" } : piece)),
  ],
])("%s gives llama.cpp's ids and stop tokens", async (_, engine, keysOf) => {
  const tokenizer = await compare(keysOf(), (ours) => [
    ...realTexts,
    ...awkwardTexts(
      1000,
      someAddedTokens(ours).filter((token) => token !== BREAK),
      5,
    ),
  ]);
  expect(tokenizer.info.engine).toBe(engine);
});

/** Any two bytes of these texts merge, so that each cut between words shows in the ids. One word has no merges. */
function sensitiveKeys(texts, pre) {
  const bytes = Array.from({ length: 256 }, (_, byte) => characterOfByte[byte]);
  const pairs = new Set(
    texts.map(spell).flatMap((text) => [...text.slice(1)].map((right, at) => `${text[at]} ${right}`)),
  );
  const merges = [...pairs];
  const tokens = [...bytes, ...merges.map((merge) => merge.replace(" ", "")), "Ġthe"];
  const keys = {
    model: "gpt2",
    pre,
    tokens,
    merges,
    token_type: Int32Array.from(tokens, () => 1),
    bos_token_id: 1,
    eos_token_id: 2,
  };
  return Object.fromEntries(Object.entries(keys).map(([key, value]) => [`tokenizer.ggml.${key}`, value]));
}

test.each([...SPLITS.flatMap(({ names }) => names), undefined])(
  "the pre-tokenizer %s splits as llama.cpp does",
  async (pre) => {
    // Rust takes the long s for an s in "it's", and llama.cpp does not.
    const texts = ["in the end", ...awkwardTexts(250, [], 6)].filter((text) => !text.includes("'ſ"));
    await compare(sensitiveKeys(texts, pre), () => texts);
  },
);
