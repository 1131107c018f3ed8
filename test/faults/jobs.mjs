// Every job that writes an output, with inputs large enough to be caught in the middle.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const repository = resolve(import.meta.dirname, "../..");
export const cliPath = join(repository, "dist/cli.js");
const sample = (name) => join(repository, "samples", name);

/** Makes the inputs in `folder`. Each command runs in a folder of its own and writes only there. */
export function writingJobs(folder, copies) {
  const many = (name) => {
    const text = readFileSync(sample(name), "utf8");
    // Each copy differs, so that the builders that drop repeats still have much to write.
    const copy = (_, index) => text.replace(/("(?:content|text|prompt|question)": ?")/g, `$1${index} `);
    writeFileSync(join(folder, name), Array.from({ length: copies }, copy).join(""));
    return join(folder, name);
  };
  const [chat, corpus, comparisons] = ["chat.jsonl", "corpus.jsonl", "comparisons.jsonl"].map(many);
  const run = (...args) => execFileSync(process.execPath, [cliPath, ...args], { cwd: folder, stdio: "pipe" });
  const training = ["--vocab-size", "1000", "--instruct"];
  const bundle = ["bundle", "--tflite-model", sample("tiny.tflite"), "--tokenizer-model", join(folder, "tokenizer")];
  run("train-tokenizer", sample("corpus.jsonl"), ...training, "--out", "tokenizer");
  run("pairs", comparisons, "--form", "standard", "--out", "pairs.jsonl");
  run("tokenize", chat, "--shard", "0/1", "--out", "whole.part");
  run(...bundle, "--out", "model.litertlm");
  return {
    stats: ["stats", chat, "--out", "report.json"],
    part: ["tokenize", chat, "--shard", "0/2", "--out", "0.part", "--no-cache", "--workers", "1"],
    merge: ["merge", join(folder, "whole.part"), "--out", "tokens"],
    clean: ["clean", chat, "--out", "clean.jsonl"],
    convert: ["convert", chat, "--out", "chat.parquet"],
    "train-tokenizer": ["train-tokenizer", corpus, ...training, "--out", "tokenizer"],
    prepare: ["prepare", corpus, ...training, "--out", "prepared"],
    tokenize: ["tokenize", chat, "--max-length", "512", "--pack", "--out", "tokens"],
    mix: ["mix", chat, sample("chat.jsonl"), "--validation", "0.3", "--out", "mixed"],
    pairs: ["pairs", comparisons, "--out", "pairs.jsonl"],
    collate: ["collate", join(folder, "pairs.jsonl"), "--out", "batches.jsonl"],
    bundle: [...bundle, "--out", "model.litertlm"],
    inspect: ["inspect", join(folder, "model.litertlm"), "--extract", "parts"],
    "check-model": ["check-model", join(folder, "tokenizer"), "--write-modelfile", "Modelfile"],
  };
}

/** The hash of every file below a folder. With `hidden`, staging folders count too. */
export function contentsOf(folder, { hidden = false } = {}) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => hidden || !name.includes(".tokenloom-"));
  const hashOf = (path) =>
    statSync(path).isFile() ? createHash("sha256").update(readFileSync(path)).digest("hex") : "folder";
  return Object.fromEntries(names.sort().map((name) => [name, hashOf(join(folder, name))]));
}
