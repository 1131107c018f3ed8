// Statistics on rows with photos, beside the processor under datasets.map, and their memory on Parquet with image bytes.
import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

export default async function (bench) {
  const [numRows, numForPeer, gigabytes] = bench.quick ? [200, 20, 0.3] : [10_000, 1000, 5];
  const [model, rows, some, table] = ["model", "rows.jsonl", "some.jsonl", "rows.parquet"].map((name) =>
    join(bench.scratch, name),
  );
  const peer = (...args) => bench.peer("images.py", args.map(String), "vision");
  await bench.time({ command: peer("make", bench.scratch, bench.tokenizer("qwen3"), numRows, gigabytes) });
  writeFileSync(some, `${readFileSync(rows, "utf8").split("\n").slice(0, numForPeer).join("\n")}\n`);
  const stats = (data) => bench.cli("stats", data, "--tokenizer", model, "--no-cache", "--json");
  const expected = JSON.parse((await bench.time({ command: stats(some) })).stdout).total_tokens;

  // The processor would need many minutes for all rows. It gets a tenth of them, and its start is not counted.
  const ours = await bench.time({ command: stats(rows), runs: 3 });
  const theirs = JSON.parse((await bench.time({ command: peer("count", some, model, availableParallelism()) })).stdout);
  const [ourRate, theirRate] = [numRows / ours.seconds, numForPeer / theirs.seconds];
  bench.table(
    "Statistics on photos, with Qwen2.5-VL's processor",
    ["what", "rows", "seconds", "rows a second", "× our time a row"],
    [
      ["tokenloom stats, the whole run", numRows, ours.seconds.toFixed(2), ourRate.toFixed(0), "1.00"],
      [
        `the processor, datasets.map alone, with num_proc=${availableParallelism()}`,
        numForPeer,
        theirs.seconds.toFixed(2),
        theirRate.toFixed(0),
        (ourRate / theirRate).toFixed(2),
      ],
    ],
  );
  assert.equal(theirs.tokens, expected);
  assert.equal(JSON.parse(ours.stdout).num_images, numRows);

  const { seconds, peakInMB, stdout } = await bench.time({ command: stats(table) });
  const report = JSON.parse(stdout);
  assert.equal(report.num_images, report.num_instances);
  bench.table(
    "Statistics on Parquet with image bytes",
    ["GB", "images", "seconds", "peak MB"],
    [[(statSync(table).size / 1e9).toFixed(1), report.num_images, seconds.toFixed(2), peakInMB.toFixed(0)]],
  );
}
