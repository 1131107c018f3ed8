// Each job's peak memory on some data and on ten times as much, with no repeats.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeModel } from "../large-model.mjs";

/** Each text, cut in three. */
function pairsOf(path) {
  return readFileSync(path, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => {
      const { text } = JSON.parse(line);
      const [prompt, chosen, rejected] = [0, 1, 2].map((third) =>
        text.slice((text.length * third) / 3, (text.length * (third + 1)) / 3).toWellFormed(),
      );
      return `${JSON.stringify({ prompt, chosen, rejected })}\n`;
    })
    .join("");
}

export default async function (bench) {
  const tokenizer = ["--tokenizer", bench.tokenizer("llama3_1")];
  const [pairs, model] = ["pairs.jsonl", "model.tflite"].map((name) => join(bench.scratch, name));
  const out = (name) => ["--out", join(bench.scratch, "out", name)];
  await bench.time({ command: bench.cli("stats", bench.corpus("chat", 0.1), ...tokenizer) });
  const rows = new Map();
  for (const megabytes of [12, 120]) {
    const [chat, text] = [bench.corpus("chat", megabytes), bench.corpus("text", megabytes)];
    writeFileSync(pairs, pairsOf(text));
    writeModel(model, bench.quick ? 50e6 : megabytes * 10e6);
    const pieces = ["--tokenizer-model", bench.realData("tokenizers/llama2.model"), "--stop-token", "</s>"];
    for (const [job, ...flags] of [
      ["stats", chat, ...tokenizer, "--no-cache"],
      ["check", chat, ...tokenizer],
      ["clean", chat, ...tokenizer, ...out("clean.jsonl")],
      ["convert", chat, ...out("chat.parquet")],
      ["train-tokenizer", text, "--vocab-size", 32_000, ...out("tokenizer")],
      ["tokenize", chat, ...tokenizer, ...out("tokens")],
      ["pairs", pairs, ...out("pairs.jsonl")],
      ["collate", pairs, ...tokenizer, "--pad-token", "<|eot_id|>", "--max-length", 1024, ...out("batches.jsonl")],
      ["bundle", "--tflite-model", model, ...pieces, ...out("model.litertlm")],
    ]) {
      // `check` exits with 1 when it finds errors.
      const { peakInMB } = await bench.time({
        command: bench.cli(job, ...flags),
        exitCodes: job === "check" ? [0, 1] : [0],
      });
      rows.set(job, [...(rows.get(job) ?? [job]), peakInMB.toFixed(0)]);
      rmSync(join(bench.scratch, "out"), { recursive: true, force: true });
    }
  }
  bench.table("Peak MB (a model has ten times the size)", ["job", "12 MB", "120 MB"], [...rows.values()]);
}
