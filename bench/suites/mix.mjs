// A mix beside the same job in datasets, and its time and memory as the rows grow.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { capped, writeShortRows } from "../many-rows.mjs";

export default async function mix(bench) {
  await besideDatasets(bench);
  await manyRows(bench);
}

async function besideDatasets(bench) {
  const at = (name) => join(bench.scratch, name);
  const lines = readFileSync(bench.corpus("chat"), "utf8").trimEnd().split("\n");
  const asStrings = (line) => {
    const { messages } = JSON.parse(line);
    return JSON.stringify({ prompt: messages.at(-2).content, completion: messages.at(-1).content });
  };
  const sources = [0, 1, 2].map((source) => {
    const own = lines.filter((_, index) => index % 3 === source);
    writeFileSync(at(`${source}.jsonl`), (source === 2 ? own.map(asStrings) : own).join("\n"));
    return at(`${source}.jsonl`);
  });
  const [tokenizer, template] = [bench.tokenizer("qwen3"), join(import.meta.dirname, "../peers/marked-chatml.jinja")];
  const ours = (...flags) =>
    bench.cli(
      ...["mix", ...sources, "--tokenizer", tokenizer, "--template", template, "--where", "tokens < 2048"],
      ...["--drop", "duplicate", "--validation", 0.02, "--by", "trained-tokens", "--weight", 1, 1, 1],
      ...["--out", at("mix.jsonl"), "--force", "--json", ...flags],
    );
  const budget = Math.floor(0.8 * JSON.parse((await bench.time({ command: ours("--dry-run") })).stdout).budget);
  const results = await bench.compare("Three sources: filter, dedupe, split, weigh by trained tokens, shuffle", [
    { name: "tokenloom mix", command: ours("--budget", budget), runs: 3 },
    {
      name: "datasets (its split keeps no near-duplicates together)",
      command: bench.peer("mix_datasets.py", [
        tokenizer,
        template,
        budget,
        at("peer.jsonl"),
        at("peer-cache"),
        ...sources,
      ]),
    },
  ]);
  for (const trained of [JSON.parse(results[0].stdout).total_trained_tokens, Number(results[1].stdout)])
    assert.ok(trained <= budget && trained > budget - 3 * 2048, `${trained} of ${budget} trained tokens`);
}

async function manyRows(bench) {
  const [data, out] = ["short.jsonl", "mixed"].map((name) => join(bench.scratch, name));
  const rows = [];
  for (const numRows of bench.quick ? [10_000, 20_000] : [2e6, 20e6]) {
    writeShortRows(bench, data, numRows);
    const flags = ["--tokenizer", bench.tokenizer("qwen3"), "--drop", "duplicate", "--validation", 0.01, "--json"];
    const command = capped(bench.cli("mix", data, bench.corpus("chat", 1), ...flags, "--out", out));
    const { seconds, peakInMB, stdout } = await bench.time({ command });
    assert.equal(JSON.parse(stdout).sources[0].num_read, numRows);
    rows.push([
      numRows.toLocaleString("en"),
      seconds.toFixed(1),
      ((seconds / numRows) * 1e6).toFixed(1),
      peakInMB.toFixed(0),
    ]);
    rmSync(out, { recursive: true });
  }
  bench.table(
    "Short rows, deduplicated, split and shuffled under a limit of 2 GB",
    ["rows", "seconds", "µs a row", "peak MB"],
    rows,
  );
}
