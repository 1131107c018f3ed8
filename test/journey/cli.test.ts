import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, cliJson } from "../support/cli";
import { parseJsonl, readJsonl, repository, scratchFile, scratchFolder } from "../support/files";

test("from a faulty dataset to a bundle, each step on the last one's output, in a folder with spaces and other scripts", async () => {
  const cwd = join(scratchFolder(), "мой проект 项目");
  cpSync(join(repository, "samples"), cwd, { recursive: true });
  const run = (...args) => cliJson(args, { cwd });

  scratchFile(
    "tokenloom.json",
    JSON.stringify({ format_version: 1, recipes: { lengths: { job: "stats", data: "faulty.jsonl" } } }),
    cwd,
  );
  expect((await run("run", "lengths")).shape).toBe("messages");

  expect((await cli(["check", "faulty.jsonl"], { cwd })).code).toBe(1);
  await run("clean", "faulty.jsonl", "--out", "clean data.jsonl");
  expect((await cli(["check", "clean data.jsonl"], { cwd })).code).toBe(0);

  await run("train-tokenizer", "corpus.jsonl", "--vocab-size", 1000, "--instruct", "--out", "分词器");
  const model = ["--tokenizer", "分词器"];
  const rendered = parseJsonl((await cli(["render", "clean data.jsonl", ...model, "--json"], { cwd })).stdout);
  expect(rendered[0].text).toMatch(/^<s><\|user\|>\n.*<\|end\|>\n<\|bot\|>\n.*<\|end\|>\n<\/s>$/s);

  // The report, the preview and the export must tell of the same tokens.
  await run("tokenize", "clean data.jsonl", ...model, "--out", "train.jsonl");
  expect(readJsonl(join(cwd, "train.jsonl")).map(({ input_ids, labels }) => ({ input_ids, labels }))).toEqual(
    rendered.map(({ input_ids, assistant_mask }) => ({
      input_ids,
      labels: input_ids.map((id, index) => (assistant_mask[index] ? id : -100)),
    })),
  );
  const [before, after] = [
    await run("stats", "clean data.jsonl", ...model),
    await run("stats", "train.jsonl", ...model),
  ];
  expect(before.total_tokens).toBe(rendered.flatMap((row) => row.input_ids).length);
  expect([after.total_tokens, after.total_trained_tokens]).toEqual([before.total_tokens, before.total_trained_tokens]);

  const { num_pairs } = await run("pairs", "comparisons.jsonl", "--out", "pairs.jsonl");
  expect((await run("collate", "pairs.jsonl", ...model, "--batch-size", 100)).input_ids).toHaveLength(2 * num_pairs);

  await run("bundle", "--tflite-model", "tiny.tflite", "--tokenizer-model", "分词器", "--out", "model.litertlm");
  const bundle = await run("inspect", "model.litertlm", ...model, "--extract", "parts");
  expect(bundle).toMatchObject({
    format: "litertlm",
    start_token: "<s>",
    stop_tokens: expect.arrayContaining(["</s>"]),
  });
  const embedded = bundle.extracted.find((path) => path.endsWith(".json"));
  expect(readFileSync(join(cwd, embedded), "utf8")).toBe(readFileSync(join(cwd, "分词器/tokenizer.json"), "utf8"));
});
