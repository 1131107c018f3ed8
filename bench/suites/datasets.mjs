import assert from "node:assert/strict";
import { join } from "node:path";

const SCRIPT = "datasets_formats.py";

export default async function datasets(bench) {
  const chat = bench.corpus("chat");
  await bench.time({ command: bench.peer(SCRIPT, ["make", chat, bench.scratch]) });
  const inputs = [
    ["Parquet, row groups of 1,000", join(bench.scratch, "chat.parquet"), "out.jsonl"],
    ["Parquet, one row group", join(bench.scratch, "one-group.parquet"), "out.jsonl"],
    ["JSONL in gzip", join(bench.scratch, "chat.jsonl.gz"), "out.jsonl"],
    ["JSONL", chat, "out.parquet"],
  ];
  bench.note("From JSONL to JSONL, convert parses each row and then copies its bytes; datasets writes it anew.");
  const tokenizer = bench.tokenizer("llama3_1");
  for (const [title, data, name] of inputs) {
    const out = join(bench.scratch, name);
    await bench.compare(`The chat corpus from ${title} to ${name.endsWith("jsonl") ? "JSONL" : "Parquet"}`, [
      {
        name: "tokenloom convert",
        command: bench.cli("convert", data, "--to", "same", "--out", out, "--force"),
        runs: 3,
      },
      { name: "datasets", command: bench.peer(SCRIPT, ["convert", data, out]) },
    ]);
    const [ours, theirs] = await bench.compare(`The chat corpus read from ${title}`, [
      {
        name: "tokenloom stats --no-template (reads and tokenizes)",
        command: bench.cli("stats", data, "--tokenizer", tokenizer, "--no-template", "--no-cache", "--json"),
        runs: 3,
      },
      { name: "datasets (loads and iterates only)", command: bench.peer(SCRIPT, ["load", data, "-"]) },
    ]);
    assert.equal(JSON.parse(ours.stdout).num_instances, Number(theirs.stdout));
  }
}
