// Each job of the last release beside today's, on the same data. default-path.mjs has `stats` and `check`.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RELEASED_COMMIT } from "../../scripts/released.mjs";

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

  const table = [];
  for (const [job, ...args] of [
    ["stats", chat, ...model, "--no-template", "--no-cache"],
    ["encode", text, ...model],
    ["render", chat, ...model, "--json"],
    ["clean", chat, ...model, ...out("clean.jsonl")],
    ["convert", chat, ...out("chat.parquet")],
    ["tokenize", chat, ...model, "--max-length", "2048", "--pack", ...out("tokens.arrow")],
    ["train-tokenizer", text, "--vocab-size", "32000", ...out("tokenizer")],
    ["compare", text, ...model, "--built-in"],
    ["pairs", pairs, ...out("pairs.jsonl")],
    ["collate", pairs, ...model, "--max-length", "1024", ...out("batches.safetensors")],
  ]) {
    const contenders = [bench.cli, bench.released].map((command) => ({
      command: command.call(bench, job, ...args),
      runs: 5,
      keepOutput: false,
    }));
    const [ours, released] = await bench.timeInTurn(contenders);
    const figures = [
      ours.seconds,
      released.seconds,
      ours.seconds / released.seconds,
      ours.peakInMB / released.peakInMB,
    ];
    table.push([job, ...figures.map((figure) => figure.toFixed(2))]);
  }
  bench.table(
    `Today beside ${RELEASED_COMMIT}, on 40 MB`,
    ["job", "seconds", "then", "× its time", "× its memory"],
    table,
  );
}
