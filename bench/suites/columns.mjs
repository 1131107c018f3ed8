// A column that a job does not use must cost nothing.
import assert from "node:assert/strict";
import { join } from "node:path";

const SCRIPT = "unused_column.py";

export default async function columns(bench) {
  const made = ["make", bench.realData("chat/gsm8k_messages.jsonl"), bench.scratch, bench.quick ? 3e6 : 300e6];
  await bench.time({ command: bench.peer(SCRIPT, made) });
  const [plain, wide] = ["chats.parquet", "with-blobs.parquet"].map((name) => join(bench.scratch, name));
  const stats = (data) => bench.cli("stats", data, "--tokenizer", bench.tokenizer("qwen3"), "--no-cache", "--json");
  await bench.time({ command: stats(plain) });
  const [ours, without] = await bench.compare("Parquet with 1,000 chats and an unused column of 300 MB", [
    { name: "tokenloom stats", command: stats(wide), runs: 3 },
    { name: "tokenloom stats, without that column", command: stats(plain), runs: 3 },
    { name: "pyarrow (reads the chats only)", command: bench.peer(SCRIPT, ["load", wide]) },
  ]);
  assert.deepEqual(JSON.parse(ours.stdout).total_tokens, JSON.parse(without.stdout).total_tokens);
  assert.ok(ours.peakInMB < 200, `stats took ${ours.peakInMB} MB.`);
}
