// Each job of the last release beside today's, on the same data. default-path.mjs has `stats` and `check`.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RELEASED_COMMIT } from "../../scripts/released.mjs";
import { writeModel } from "../large-model.mjs";

/** Runs of a second or two differ by a fifth, and a tenth is to be seen. */
const RUNS = 11;

export default async function (bench) {
  const [chat, text] = [bench.corpus("chat", 40), bench.corpus("text", 40)];
  const model = ["--tokenizer", bench.tokenizer("qwen3")];
  const out = (name) => ["--out", join(bench.scratch, name), "--force"];
  const pairs = join(bench.scratch, "answers.jsonl");
  const rows = readFileSync(chat, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line).messages);
  const pairOf = ([prompt, chosen], index) =>
    JSON.stringify({ prompt: prompt.content, chosen: chosen.content, rejected: rows.at(-index - 1)[0].content });
  writeFileSync(pairs, rows.map(pairOf).join("\n"));

  const weights = join(bench.scratch, "model.tflite");
  writeModel(weights, bench.quick ? 50e6 : 2e9);
  const bundle = join(bench.scratch, "model.task");
  const parts = ["--tflite-model", weights, "--tokenizer-model", bench.realData("tokenizers/llama2.model")];
  const bundling = ["bundle", ...parts, "--start-token", "<s>", "--stop-token", "</s>", "--out", bundle];
  // No run pays for the pages that the one before it left unwritten.
  const flush = () => execFileSync("sync");
  const removeBundle = () => {
    rmSync(bundle, { force: true });
    flush();
  };

  const table = [];
  async function add(name, commands, before) {
    const contenders = commands.map((command) => ({ command, runs: RUNS, keepOutput: false, before }));
    const [ours, released] = await bench.timeInTurn(contenders);
    const ratios = [ours.seconds / released.seconds, ours.peakInMB / released.peakInMB];
    table.push([name, ...[ours.seconds, released.seconds, ...ratios].map((figure) => figure.toFixed(2))]);
  }
  const both = (...args) => [bench.cli(...args), bench.released(...args)];

  for (const [job, ...args] of [
    ["stats", chat, ...model, "--no-template", "--no-cache"],
    ["encode", text, ...model],
    ["render", chat, ...model, "--json"],
    ["clean", chat, ...model, ...out("clean.jsonl")],
    ["convert", chat, ...out("chat.parquet")],
    ["tokenize", chat, ...model, "--max-length", "2048", "--pack", ...out("tokens.arrow")],
    ["train-tokenizer", text, "--vocab-size", "32000", ...out("tokenizer")],
    ["prepare", text, "--vocab-size", "32000", ...out("prepared")],
    ["compare", text, ...model, "--built-in"],
    ["pairs", pairs, ...out("pairs.jsonl")],
    ["collate", pairs, ...model, "--max-length", "1024", ...out("batches.safetensors")],
  ]) {
    await add(job, both(job, ...args), flush);
  }
  await add("bundle", both(...bundling), removeBundle);
  // The release ended before the disk had its output.
  const flushed = both(...bundling).map((command) => ["sh", "-c", '"$@" && sync', "sh", ...command]);
  await add("bundle, until it is on the disk", flushed, removeBundle);
  await add("inspect", both("inspect", bundle));
  for (const path of [weights, bundle]) rmSync(path);
  bench.table(
    `Today beside ${RELEASED_COMMIT}, on 40 MB of data and a model of 2 GB`,
    ["job", "seconds", "then", "× its time", "× its memory"],
    table,
  );
}
