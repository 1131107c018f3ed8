import { expect, test } from "vitest";
import { planJob } from "../../../src/contracts/plan";
import { paddedSize } from "../../../src/measures/steps";
import { jsonl, scratchFile } from "../../support/files";
import { runJobHere } from "../../support/job";

const ofLengths = (...lengths) =>
  scratchFile("ids.jsonl", jsonl(lengths.map((length) => ({ input_ids: Array(length).fill(5) }))));
const plan = async (options) => (await runJobHere(planJob, options)).result;

test("the padded size is the mean over all orders", () => {
  const orders = (items) =>
    items.length === 0
      ? [[]]
      : items.flatMap((item, at) => orders(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));
  const lengths = [1, 2, 2, 7, 30];
  for (const size of [1, 2, 3, 5, 8]) {
    const padded = (order) =>
      order.length === 0
        ? 0
        : Math.max(...order.slice(0, size)) * Math.min(size, order.length) + padded(order.slice(size));
    expect(paddedSize(lengths, size)).toBeCloseTo(orders(lengths).reduce((sum, order) => sum + padded(order), 0) / 120);
  }
});

test("rows are cut, dropped or packed, and the hours follow from the tokens", async () => {
  const options = { data: ofLengths(4, 6, 10, 20), maxLength: 10, batchSize: 1, epochs: 2 };
  expect(await plan({ ...options, tokensPerSecond: 0.01, pricePerHour: 3 })).toMatchObject({
    num_rows_cut: 1,
    steps: 8,
    tokens_per_step: 7.5,
    padding_share: 0,
    hours: 60 / 36,
    cost: 5,
    estimated_because: [],
  });
  expect(await plan({ ...options, overflow: "drop" })).toMatchObject({
    num_dropped: 1,
    num_sequences: 3,
    total_tokens: 20,
  });
  expect(await plan({ ...options, pack: true })).toMatchObject({ num_sequences: 3, steps: 6 });
});

test("a config gives the schedule, and an option beats it", async () => {
  const trainerConfig = scratchFile(
    "sft.yaml",
    "per_device_train_batch_size: 2\nmax_steps: 50\nmax_length: 10\nshuffle_dataset: true\n",
  );
  const options = { data: ofLengths(4, 6, 10, 20, 3), trainer: "trl", trainerConfig };
  expect(await plan(options)).toMatchObject({ steps_per_epoch: 3, steps: 50, estimated_because: [] });
  expect(await plan({ ...options, epochs: 1, pack: true })).toMatchObject({
    steps: 2,
    estimated_because: [expect.stringContaining("shuffles")],
  });
});

test.each([
  [{ pack: true }, "maxLength"],
  [{ pricePerHour: 1 }, "tokensPerSecond"],
  [{ maxLength: 1, overflow: "drop" }, "maxLength"],
])("%j is refused, with the option that is missing", async (options, option) => {
  await expect(plan({ data: ofLengths(4), ...options })).rejects.toMatchObject({ problem: { action: { option } } });
});

test("a text that the trainer splits counts as several sequences", async () => {
  const data = scratchFile("long.jsonl", jsonl([{ text: "a b c d e f g h i j k" }]));
  const config = { sequence_len: 4, datasets: [{ path: data, type: "completion" }] };
  const trainerConfig = scratchFile("axolotl.yaml", JSON.stringify(config));
  const result = await plan({ trainer: "axolotl", trainerConfig });
  // Eleven words and the end token.
  expect(result).toMatchObject({ num_rows: 1, total_tokens: 12, num_sequences: 3, steps: 3, padding_share: 0 });
});
