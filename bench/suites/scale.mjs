// Our own jobs as the data grows: memory at ten times the size, a second worker, start-up, the cache, 20 million rows.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { capped, writeShortRows } from "../many-rows.mjs";

export default async function (bench) {
  const tokenizer = ["--tokenizer", bench.tokenizer("llama3_1")];
  await startUpAndCache(bench, tokenizer);
  await manyRows(bench, tokenizer);
}

async function startUpAndCache(bench, tokenizer) {
  const stats = (data, ...flags) => bench.cli("stats", "--data_path", data, ...tokenizer, ...flags);
  const rows = [];
  const row = async (name, command, runs = 1) => {
    const { seconds, peakInMB } = await bench.time({ command, runs });
    rows.push([name, seconds.toFixed(2), peakInMB.toFixed(0)]);
    return seconds;
  };
  const small = ["stats", join(import.meta.dirname, "../../samples/chat.jsonl"), ...tokenizer, "--no-cache"];
  await row("120 rows, templated, first load of the tokenizer", bench.cli(...small));
  await row("120 rows, templated, cached tokenizer", bench.cli(...small), 9);
  await row("the limit: Node starts and ends", [process.execPath, "-e", ""], 9);
  const chat = bench.corpus("chat");
  await row(`${formatSize(chat)}`, stats(chat, "--no-cache"), 3);
  const large = bench.repeated(chat, 10);
  const one = await row(`${formatSize(large)}, one worker`, stats(large, "--no-cache", "--workers", 1), 3);
  const two = await row(`${formatSize(large)}, two workers`, stats(large, "--no-cache", "--workers", 2), 3);
  await row("the same, filling the cache", stats(large));
  await row("the same, unchanged", stats(large));
  appendFileSync(large, readFileSync(bench.corpus("chat", 1)));
  await row("the same, after 1 MB was appended", stats(large));
  rmSync(large);
  bench.table("Statistics with Llama 3, by size and cache", ["what", "seconds", "peak MB"], rows);
  bench.note(`Two workers are ${(one / two).toFixed(2)}× one.`);
}

async function manyRows(bench, tokenizer) {
  const [data, out] = [join(bench.scratch, "short.jsonl"), join(bench.scratch, "tokens")];
  const jobs = { stats: ["--no-cache"], check: [], tokenize: ["--out", out] };
  const rows = [];
  for (const numRows of bench.quick ? [10_000, 100_000] : [2e6, 20e6]) {
    writeShortRows(bench, data, numRows);
    for (const [job, flags] of Object.entries(jobs)) {
      const command = capped(bench.cli(job, data, ...tokenizer, ...flags, "--json"));
      const { seconds, peakInMB, stdout } = await bench.time({ command });
      assert.equal(JSON.parse(stdout).num_instances, numRows);
      rows.push([
        job,
        numRows.toLocaleString("en"),
        formatSize(data),
        seconds.toFixed(1),
        ((seconds / numRows) * 1e6).toFixed(1),
        peakInMB.toFixed(0),
      ]);
      rmSync(out, { recursive: true, force: true });
    }
  }
  bench.table("Short rows under a 2 GB cap", ["job", "rows", "size", "seconds", "µs a row", "peak MB"], rows.sort());
}

function formatSize(path) {
  return `${(statSync(path).size / 1e6).toFixed(0)} MB`;
}
