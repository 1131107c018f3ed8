import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createPairCollator } from "../../src/features/collate/collator";
import { load } from "../core/tokenizer/support";
import { build, collateWith, dataFile } from "../features/pairs/support";
import { cliJson } from "../support/cli";
import { packagedTokenizer, readJsonl, repository, scratchFolder } from "../support/files";
import { askPeer, realData } from "./support";

const script = (name) => join(import.meta.dirname, "pairs", `${name}.py`);

test.each([
  ["oasst_trees.jsonl", "oasst", 754],
  ["tulu3_preference.jsonl", "tulu", 100],
  ["dpo_sharegpt_en.json", "sharegpt", 300],
  ["orca_openai_dpo.jsonl", "openai", 284],
  ["kto_unpaired.json", "kto", 3],
])("the pairs and the accounts of %s equal an independent computation", async (name, kind, numBeforeDrops) => {
  const path = realData(`pairs/${name}`);
  const [{ report, lines }, expected] = await Promise.all([
    build(path),
    askPeer(script("expected_pairs"), { path, kind }),
  ]);
  expect(expected.num_candidates).toBe(numBeforeDrops);
  expect(lines).toEqual(expected.pairs);
  expect(report.dropped).toEqual(expected.dropped);
  expect(report).toMatchObject({ num_rows: expected.num_rows, num_rows_used: expected.num_rows_used });
  expect(report.length_bias.num_chosen_longer).toBe(expected.num_chosen_longer);
});

describe("batches equal those of transformers", () => {
  const cases = [
    ...["longest", "max_length", "none"].flatMap((padding) =>
      [33, 128].flatMap((maxLength) =>
        [undefined, 8].map((padToMultipleOf) => ({ batchSize: 3, padding, maxLength, padToMultipleOf })),
      ),
    ),
    { batchSize: 1 },
    { batchSize: 5, maxLength: 12, dropTokenType: true },
    { batchSize: 4, maxLength: 64, paddingSide: "left" },
    { batchSize: 4, maxLength: 64, paddingSide: "right" },
  ];
  const KEYS = ["input_ids", "attention_mask", "token_type_ids"];
  const edges = [
    { prompt: "An empty answer?", pairs: [["", " leading space"]] },
    { prompt: "", pairs: [["好 😀", "</s> [SEP] <|endoftext|>"]] },
    {
      prompt: "one ".repeat(40),
      pairs: [
        ["two ".repeat(40), "two ".repeat(39)],
        ["two ".repeat(41), "two ".repeat(700)],
      ],
    },
  ];

  test.each([
    ["BERT", "google-bert/bert-base-uncased", undefined],
    ["RoBERTa", "FacebookAI/roberta-base", undefined],
    ["XLM-R", "FacebookAI/xlm-roberta-base", undefined],
    ["GPT-2", "openai-community/gpt2", "<|endoftext|>"],
    // transformers 5 builds this class anew and splits a leading space otherwise than tokenizer.json, which we follow.
    ["Llama, SentencePiece style", packagedTokenizer("llama2"), "</s>", "transformers4"],
    ["Llama 3", packagedTokenizer("llama3_1"), "<|end_of_text|>"],
  ])("for %s", async (_, source, padToken, environment = "core") => {
    const grouped = async (name) =>
      (await build(realData(`pairs/${name}`), { format: "grouped", form: "standard", maxComparisons: 2 })).lines;
    const real = [
      ...(await grouped("oasst_trees.jsonl")).slice(0, 6),
      ...(await grouped("tulu3_preference.jsonl")).slice(0, 4),
    ];
    // The Rust library makes every combination of the two texts' overflowing pieces, which takes long for long texts.
    const start = (text) => text.slice(0, 400).toWellFormed();
    const lines = [
      ...edges,
      ...real.map(({ prompt, pairs }) => ({ prompt: start(prompt), pairs: pairs.map((pair) => pair.map(start)) })),
    ];
    const request = { tokenizer: source, padToken, lines, cases };
    const { folder, batches } = await askPeer(script("expected_batches"), request, environment);
    const tokenizer = await load(folder);
    for (const [place, { batchSize, ...options }] of cases.entries()) {
      const collate = createPairCollator(tokenizer, { padToken, ...options });
      const ours = batches[place].map((_, batch) => collate(lines.slice(batch * batchSize, (batch + 1) * batchSize)));
      expect(JSON.stringify(ours, KEYS), JSON.stringify(options)).toBe(JSON.stringify(batches[place], KEYS));
    }
    const job = await collateWith({ data: dataFile(lines), tokenizer: folder, padToken, ...cases[1] });
    expect(job.batches).toEqual(batches[1]);
  });
});

test("the safetensors library reads the batches", async () => {
  const { lines, expected } = JSON.parse(
    readFileSync(join(repository, "test/features/collate/goldens/batches.json"), "utf8"),
  );
  const out = join(scratchFolder(), "batches.safetensors");
  await collateWith({
    data: dataFile(lines),
    tokenizer: join(repository, expected[0].tokenizer),
    batchSize: 2,
    out,
  });
  const tensors = expected[0].batches[0].flatMap((batch, number) =>
    Object.entries(batch).map(([name, rows]) => [`${number}.${name}`, rows]),
  );
  expect(await askPeer(script("read_safetensors"), out)).toEqual(Object.fromEntries(tensors));
});

test("RewardTrainer and DPOTrainer take a step on strings in JSONL and on messages in Parquet", async () => {
  const scratch = scratchFolder();
  const data = join(repository, "samples/comparisons.jsonl");
  const outputs = [
    { out: join(scratch, "standard.jsonl"), withMargin: true },
    { out: join(scratch, "chat.parquet"), form: "conversational" },
  ];
  for (const options of outputs) await build(data, options);
  const request = { files: outputs.map(({ out }) => out), tokenizer: "HuggingFaceTB/SmolLM2-135M-Instruct", scratch };
  const step = { moved: true, num_rows: 10, loss: expect.toSatisfy((loss) => loss > 0) };
  expect(await askPeer(script("trl_step"), request, "training")).toEqual(
    outputs.map(() => ({ reward: step, dpo: step })),
  );
});

// pairs/make_gguf.py makes a small model for this, in the environment bench-gguf.
const { TOKENLOOM_LLAMA_SERVER: llamaServer, TOKENLOOM_LLAMA_MODEL: llamaModel } = process.env;

test.runIf(llamaServer && llamaModel)("a real llama.cpp server gives negatives, and needs its key", async () => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const key = "a-key-for-this-test";
  const flags = [
    "-m",
    llamaModel,
    "--alias",
    "small",
    "--host",
    "127.0.0.1",
    "--port",
    `${port}`,
    "-c",
    "1024",
    "-t",
    "1",
    "--api-key",
    key,
  ];
  const child = spawn(llamaServer, flags, { stdio: "ignore" });
  onTestFinished(() => void child.kill());
  const server = `http://127.0.0.1:${port}`;
  await vi.waitUntil(
    () =>
      fetch(`${server}/health`).then(
        ({ ok }) => ok,
        () => false,
      ),
    { timeout: 120_000, interval: 250 },
  );

  const data = dataFile([
    { prompt: "What is the capital of France?", completion: "Paris, on the Seine." },
    { prompt: "What is the capital of Italy?", completion: "Rome, on the Tiber." },
    { prompt: "Write a long story about a lighthouse.", completion: "Once there was a lighthouse." },
  ]);
  const out = join(scratchFolder(), "pairs.jsonl");
  const args = ["pairs", data, "--out", out, "--server", server, "--temperature", 0, "--max-new-tokens", 24, "--force"];
  await expect(cliJson(args, { env: { TOKENLOOM_API_KEY: "wrong" } })).rejects.toThrow("It refused the key");
  const run = () => cliJson(args, { env: { TOKENLOOM_API_KEY: key } });
  expect(await run()).toMatchObject({
    num_pairs: 2,
    dropped: { "cut-off-generation": 1 },
    negatives: { num_generated: 3 },
  });
  expect(readJsonl(out)[0]).toMatchObject({
    rejected: expect.stringContaining("Paris"),
    synthetic: true,
    model: "small",
  });
  expect((await run()).negatives).toMatchObject({ num_generated: 0, num_resumed: 3 });
});
