import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { nearEarlier } from "../../test/core/checks/brute-force.mjs";

let state = 1;
function random() {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}

/** Every fifth text again, with up to 5% of its words changed: similarities from about 0.6 to 1. */
function withCopies(texts) {
  const copies = texts
    .filter((_, index) => index % 5 === 0)
    .map((text) => {
      const rate = 0.05 * random();
      return text.replace(/\p{L}+/gu, (word) => (random() < rate ? `${word}x` : word));
    });
  return [...texts, ...copies];
}

async function nearDuplicates(bench) {
  const lines = readFileSync(bench.corpus("text", 20), "utf8").trimEnd().split("\n");
  const texts = withCopies(lines.map((line) => JSON.parse(line).text));
  // datatrove gives each process whole files.
  const shards = join(bench.scratch, "shards");
  const numShards = availableParallelism();
  const size = Math.ceil(texts.length / numShards);
  mkdirSync(shards);
  for (let shard = 0; shard < numShards; shard++) {
    const rows = texts.slice(shard * size, (shard + 1) * size).map((text) => `${JSON.stringify({ text })}\n`);
    writeFileSync(join(shards, `${String(shard).padStart(3, "0")}.jsonl`), rows.join(""));
  }
  const only = ["--only", "duplicate", "--only", "near-duplicate", "--max-problems", "0", "--json"];
  const [ours, theirs] = await bench.compare(`Near-duplicates in ${texts.length} texts`, [
    { name: "tokenloom check", command: bench.cli("check", shards, ...only), runs: 3 },
    {
      name: "datatrove MinHash",
      command: bench.peer("datatrove_minhash.py", [shards, join(bench.scratch, "minhash")], "bench-datatrove"),
    },
  ]);
  const truth = new Set(nearEarlier(texts));
  const score = (name, rows) => {
    const numRight = rows.filter((row) => truth.has(row)).length;
    return [name, rows.length, ...[truth.size, rows.length].map((all) => `${((100 * numRight) / all).toFixed(1)}%`)];
  };
  const found = JSON.parse(ours.stdout).problems.map(({ at }) => at.row - 1);
  bench.table(
    `Against brute force: ${truth.size} rows have a similarity of 0.8 with an earlier row`,
    ["what", "rows found", "recall", "precision"],
    [score("tokenloom check", found), score("datatrove MinHash", JSON.parse(theirs.stdout.trim().split("\n").at(-1)))],
  );
  bench.note(
    "datatrove aims at a similarity near 0.72, splits words in its own way and verifies no pair, so this truth is not its own.",
  );
}

/** Rows of about 200 bytes that share most of their words: the worst case for MinHash's buckets. */
function writeTemplatedRows(path, numRows) {
  writeFileSync(path, "");
  for (let start = 0; start < numRows; start += 10_000) {
    const rows = Array.from({ length: 10_000 }, (_, index) => {
      const question = `Please read the number that follows and then tell me which one comes right after it: ${start + index}`;
      const messages = [
        { role: "user", content: question },
        { role: "assistant", content: `It is ${start + index + 1}, of course.` },
      ];
      return `${JSON.stringify({ messages })}\n`;
    });
    appendFileSync(path, rows.join(""));
  }
}

async function everyCode(bench) {
  const model = ["--tokenizer", bench.tokenizer("qwen3"), "--json"];
  const cases = [["chat corpus", bench.corpus("chat")]];
  for (const numRows of bench.quick ? [10_000] : [200_000, 2_000_000]) {
    const path = join(bench.scratch, `templated-${numRows}.jsonl`);
    writeTemplatedRows(path, numRows);
    cases.push([`${numRows} short rows from one template`, path]);
  }
  const rows = [];
  for (const [name, path] of cases) {
    const { seconds, peakInMB } = await bench.time({ command: bench.cli("check", path, ...model) });
    rows.push([name, seconds.toFixed(2), peakInMB.toFixed(0)]);
  }
  bench.table("check with every code, Qwen 3", ["data", "seconds", "peak MB"], rows);
}

export default async function check(bench) {
  await nearDuplicates(bench);
  await everyCode(bench);
}
