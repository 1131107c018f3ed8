// What the last release wrote from real data, this commit writes too.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { releasedCli } from "../../scripts/released.mjs";
import { cliPath } from "../support/cli";
import { packagedTokenizer, repository, scratchFolder } from "../support/files";
import { contentsOf } from "../support/outputs";
import { realData } from "./support";

const qwen = ["--tokenizer", packagedTokenizer("qwen3")];
const tiny = ["--tflite-model", join(repository, "samples/tiny.tflite")];
const [chat, pairs] = ["chat", "pairs"].map((folder) => (name) => realData(`${folder}/${name}`));

const COMMANDS = [
  ["tokenize", chat("tulu3_oasst_messages.jsonl"), ...qwen, "--out", "tokens", "--validation", "0.1"],
  ["tokenize", chat("alpaca_zh.json"), ...qwen, "--max-length", "256", "--pack", "--out", "packed.parquet"],
  ["tokenize", chat("glaive_tools_sharegpt.json"), ...qwen, "--out", "tools.jsonl"],
  ["tokenize", chat("quoref_prompt_completion.jsonl"), ...qwen, "--out", "completions.arrow"],
  ["tokenize", realData("text/c4.jsonl"), "--tokenizer", realData("tokenizers/llama2.model"), "--out", "text.bin"],
  ["convert", chat("fastchat_sharegpt.json"), "--out", "sharegpt.jsonl"],
  ["convert", chat("retail_tools_messages.jsonl"), "--out", "tools.parquet"],
  ["convert", pairs("dpo_sharegpt_en.json"), "--out", "pairs.jsonl"],
  ["convert", realData("formats/persona_chat.csv"), "--to", "same", "--out", "table.jsonl"],
  ["clean", chat("alpaca_en.json"), ...qwen, "--out", "alpaca.jsonl"],
  ["clean", chat("fastchat_sharegpt.json"), "--drop", "duplicate", "near-duplicate", "--out", "sharegpt.jsonl"],
  ["pairs", pairs("tulu3_preference.jsonl"), "--validation-share", "0.1", "--out", "pairs.jsonl"],
  ["pairs", pairs("oasst_trees.jsonl"), "--max-comparisons", "4", "--out", "trees.parquet"],
  ["bundle", ...tiny, "--tokenizer-model", realData("tokenizers/llama2.model"), "--no-check", "--out", "a.task"],
  ["bundle", "--from", realData("bundles/test_lm_lora.task"), "--no-check", "--out", "b.litertlm"],
];

async function outputsOf(cli, args) {
  const cwd = scratchFolder();
  const env = { ...process.env, TOKENLOOM_CACHE: `${process.env.TOKENLOOM_CACHE}-${cli === cliPath}` };
  await promisify(execFile)(process.execPath, [cli, ...args], { cwd, env });
  return Object.entries(contentsOf(cwd)).filter(([name]) => !name.includes("manifest"));
}

test.each(COMMANDS)("%s %s writes the released bytes", async (...args) => {
  const released = await outputsOf(releasedCli(), args);
  expect(released).not.toEqual([]);
  expect(await outputsOf(cliPath, args)).toEqual(released);
});
