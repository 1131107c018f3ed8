// Training a tokenizer and tokenizing, beside the tools that people use for them.
import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

// transformers gives a mask only for a template with generation blocks.
const TEMPLATE = String.raw`{% for message in messages %}{{ '<|im_start|>' + message.role + '\n' }}{% if message.role == 'assistant' %}{% generation %}{{ message.content + '<|im_end|>' }}{% endgeneration %}{% else %}{{ message.content + '<|im_end|>' }}{% endif %}{{ '\n' }}{% endfor %}`;

const sizeOf = (path) => `${(statSync(path).size / 1e6).toFixed(0)} MB`;
const modelOf = (path) => JSON.parse(readFileSync(path, "utf8")).model;

export default async function (bench) {
  await training(bench);
  const tokenizer = join(bench.scratch, "qwen3");
  cpSync(bench.tokenizer("qwen3"), tokenizer, { recursive: true });
  writeFileSync(join(tokenizer, "chat_template.jinja"), TEMPLATE);
  await tokenizing(bench, tokenizer, bench.corpus("chat"), "conversations");
  await tokenizing(bench, tokenizer, bench.corpus("text", 60), "plain text");
  await scaling(bench, tokenizer);
}

async function training(bench) {
  const data = bench.corpus("text");
  const size = bench.quick ? 4000 : 32_000;
  const [ours, theirs] = ["trained", "trained.json"].map((name) => join(bench.scratch, name));
  const peer = (name, environment) => ({
    name,
    command: bench.peer("train_tokenizer.py", [name, data, size, theirs], environment),
  });
  await bench.compare(`Training ${size.toLocaleString("en-US")} tokens on ${sizeOf(data)} of English`, [
    {
      name: "tokenloom train-tokenizer",
      command: bench.cli("train-tokenizer", data, "--vocab-size", size, "--out", ours, "--force"),
      runs: 3,
    },
    peer("tokenizers"),
    peer("gigatoken"),
    peer("rustbpe", "bench-trainers"),
    peer("bpeasy", "bench-trainers"),
  ]);
  assert.deepEqual(modelOf(join(ours, "tokenizer.json")), modelOf(theirs));
  bench.note("Our vocabulary and merges equal those of `tokenizers`. The other three write no files.");
}

async function tokenizing(bench, tokenizer, data, kind) {
  const [out, cache] = ["tokenized", "datasets-cache"].map((name) => join(bench.scratch, name));
  const before = () => [out, `${out}.parquet`, cache].map((path) => rmSync(path, { recursive: true, force: true }));
  const ours = (...flags) => bench.cli("tokenize", data, "--tokenizer", tokenizer, "--json", "--force", ...flags);
  const [plain, , , peer] = await bench.compare(`Tokenizing ${sizeOf(data)} of ${kind} with Qwen 3`, [
    { name: "tokenloom tokenize", command: ours("--out", out), runs: 3, before },
    { name: "the same, packed", command: ours("--out", out, "--pack", "--max-length", 4096), before },
    { name: "the same, to Parquet", command: ours("--out", `${out}.parquet`), before },
    {
      name: "datasets.map, batched, on every core",
      command: bench.peer("map_dataset.py", [data, tokenizer, out, cache]),
      before,
    },
  ]);
  assert.equal(JSON.parse(plain.stdout).num_tokens, Number(peer.stdout));
  before();
}

async function scaling(bench, tokenizer) {
  const numRows = bench.quick ? 2000 : 200_000;
  const text = readFileSync(bench.corpus("text", 60), "latin1").replace(/[^\w ]+/g, " ");
  const rowOf = (_, row) => `{"text":"${text.slice(row * 150, row * 150 + 20 + ((row * 7919) % 260))}"}\n`;
  const data = join(bench.scratch, "short.jsonl");
  writeFileSync(data, Array.from({ length: numRows }, rowOf).join(""));
  const out = join(bench.scratch, "packed");
  const rows = [];
  for (const times of [1, 10]) {
    const input = bench.repeated(data, times);
    const command = bench.cli(
      "tokenize",
      input,
      "--tokenizer",
      tokenizer,
      "--out",
      out,
      "--pack",
      "--max-length",
      2048,
    );
    const { seconds, peakInMB } = await bench.time({ command });
    rows.push([(numRows * times).toLocaleString("en-US"), seconds.toFixed(2), peakInMB.toFixed(0)]);
    for (const path of [input, out]) rmSync(path, { recursive: true });
  }
  bench.table("Tokenizing and packing short rows", ["rows", "seconds", "peak MB"], rows);
}
