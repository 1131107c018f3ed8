import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { statsJob } from "../../src/contracts/stats";
import { readAll } from "../core/datasets/support";
import { cliJson } from "../support/cli";
import { packagedTokenizer, readJsonl, scratchFile, scratchFolder } from "../support/files";
import { runJobHere } from "../support/job";
import { askPeer, realData } from "./support";

test("five real sources are one recipe, whose figures are transformers', and TRL takes a step on it", async () => {
  const [tokenizer, template] = [packagedTokenizer("qwen3"), realData("templates/qwen-3-generation.jinja")];
  const evaluation = realData("formats/gsm8k_test.parquet");
  const weights = [3, 1, 3, 2, 1].map((weight) => weight / 10);
  const data = [
    { data: realData("chat/alpaca_en.json"), where: 'row.input == ""' },
    { data: realData("chat/quoref_prompt_completion.jsonl"), maxRepeats: 8 },
    { data: realData("chat/gsm8k_messages.jsonl") },
    { data: realData("chat/tulu3_oasst_messages.jsonl") },
    { data: realData("chat/glaive_tools_sharegpt.json") },
  ].map((source, index) => ({ ...source, weight: weights[index] }));
  // Some of the test set has slipped into a source.
  const slipped = (await readAll(evaluation)).values.slice(0, 20);
  const planted = slipped.map(({ question, answer }) => ({
    messages: [
      { role: "user", content: question },
      { role: "assistant", content: answer },
    ],
  }));
  const all = [...readJsonl(data[2].data), ...planted];
  data[2].data = scratchFile("gsm8k.jsonl", all.map((row) => JSON.stringify(row)).join("\n"));
  const budget = 20_000;
  const recipe = {
    ...{
      job: "mix",
      data,
      tokenizer,
      template,
      budget,
      by: "trained-tokens",
      where: "tokens < 2048",
      validation: 0.05,
    },
    ...{ fix: ["mojibake"], drop: ["duplicate", "near-duplicate"], against: [evaluation], out: "mix" },
  };
  const cwd = dirname(scratchFile("tokenloom.json", JSON.stringify({ recipes: { sft: recipe } })));
  const result = await cliJson(["run", "sft"], { cwd });
  await cliJson(
    ["run", "sft", "--pack", "--max-length", 256, "--overflow", "left", "--budget", 1000, "--out", "packed"],
    { cwd },
  );

  const ask = { tokenizer, template, mix: join(cwd, "mix"), packed: join(cwd, "packed"), scratch: scratchFolder() };
  const peer = await askPeer(join(import.meta.dirname, "mix/recount_and_train.py"), ask, "training");
  expect(peer.num_rows).toEqual({ train: result.num_rows, validation: result.validation.num_rows });
  for (const loss of peer.losses) expect(loss).toBeGreaterThan(1);
  for (const [index, source] of result.sources.entries()) {
    expect(source).toMatchObject(peer.sources[source.name]);
    const [target, given] = [weights[index] * budget, peer.sources[source.name].total_trained_tokens];
    const { length_tables } = (
      await runJobHere(statsJob, { data: data[index].data, tokenizer, template, cache: false })
    ).result;
    expect(target - given).toBeGreaterThanOrEqual(0);
    expect(target - given, "less than the longest row").toBeLessThan(length_tables.trained.at(-1)[0]);
    expect(source.num_used + source.num_dropped + source.num_not_drawn).toBe(
      (await readAll(data[index].data)).values.length,
    );
  }
  const written = ["train", "validation"].flatMap((name) => readJsonl(join(cwd, "mix", `${name}.jsonl`)));
  expect(result.sources[2].dropped.overlap).toBeGreaterThanOrEqual(slipped.length);
  expect(written.filter(({ messages }) => slipped.some(({ question }) => question === messages[0].content))).toEqual(
    [],
  );
});
