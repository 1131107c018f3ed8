// Real vocabularies in the forms that people have them in, against transformers' AutoTokenizer.
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyFrame } from "../../src/core/tokenizer/frame";
import { createTokenizer } from "../../src/core/tokenizer/load";
import { loadSpec, mismatches } from "../core/tokenizer/support";
import { awkwardTexts } from "../core/tokenizer/texts";
import { packagedTokenizer, readJsonl, scratchFile, scratchFolder } from "../support/files";
import { askPeer, realData } from "./support";

function folderWith(files, copies = {}) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) scratchFile(name, JSON.stringify(content), folder);
  for (const [name, path] of Object.entries(copies)) copyFileSync(path, join(folder, name));
  return { folder };
}

function packaged(name, settings, files = {}) {
  const config = JSON.parse(readFileSync(join(packagedTokenizer(name), "tokenizer_config.json"), "utf8"));
  const copies = { "tokenizer.json": join(packagedTokenizer(name), "tokenizer.json") };
  return folderWith({ "tokenizer_config.json": { ...config, ...settings }, ...files }, copies);
}

const fetched = (...fetch) => ({ folder: scratchFolder(), fetch });
const PAIRS = ["config.json", "vocab.json", "merges.txt"];
const cases = {
  "Qwen 3 with a token in its config alone": packaged("qwen3", { additional_special_tokens: ["<|verdict|>"] }),
  "DeepSeek-V3": packaged("deepseek_v3", {}, { "config.json": { model_type: "deepseek_v3" } }),
  "GPT-2's vocab.json": fetched("openai-community/gpt2", ...PAIRS),
  "RoBERTa's vocab.json": fetched("FacebookAI/roberta-base", ...PAIRS),
  "cased BERT's vocab.txt": fetched("google-bert/bert-base-cased", "config.json", "tokenizer_config.json", "vocab.txt"),
  "Llama 2's .model with added_tokens.json": folderWith(
    {
      "tokenizer_config.json": { tokenizer_class: "LlamaTokenizer", add_bos_token: true },
      "added_tokens.json": { "<|verdict|>": 32000 },
    },
    { "tokenizer.model": realData("tokenizers/llama2.model") },
  ),
};
const texts = [
  "ok<|verdict|>",
  ...readJsonl(realData("text/c4.jsonl"))
    .slice(0, 20)
    .map(({ text }) => text),
  ...awkwardTexts(400, ["<|verdict|>", "<s>", "<mask>", "[SEP]", "<|endoftext|>"], 4),
];
const answers = await askPeer(join(import.meta.dirname, "tokenizers/auto.py"), { cases: Object.values(cases), texts });

test.each(Object.keys(cases).map((name, index) => [name, answers[index]]))("%s", async (name, { ids, framed }) => {
  const spec = await loadSpec(cases[name].folder);
  const tokenizer = await createTokenizer(spec);
  expect(spec.warnings).toEqual([]);
  expect(mismatches(tokenizer, texts, ids)).toEqual([]);
  expect([...applyFrame(tokenizer.frames.single, []).ids]).toEqual(framed);
});
