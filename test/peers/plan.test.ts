import { join } from "node:path";
import { expect, test } from "vitest";
import { planJob } from "../../src/contracts/plan";
import { cli } from "../support/cli";
import { jsonl, readJsonl, repository, scratchFile, scratchFolder } from "../support/files";
import { runJobHere } from "../support/job";
import { askPeer, realData } from "./support";
import { chooser } from "./trainers/harness";

test("sequences and steps equal those of real Trainer and SFTTrainer runs, over a seeded grid", async () => {
  const tokenizer = join(scratchFolder(), "tokenizer");
  await cli([
    "train-tokenizer",
    join(repository, "samples/corpus.jsonl"),
    "--vocab-size",
    "900",
    "--instruct",
    "--out",
    tokenizer,
  ]);
  const sentences = readJsonl(realData("chat/gsm8k_messages.jsonl")).flatMap(({ messages }) =>
    messages.flatMap(({ content }) => content.split(". ")),
  );
  const turn = (role, index) => ({ role, content: sentences[index % sentences.length] });
  const rows = Array.from({ length: 2100 }, (_, index) => ({
    messages: [turn("user", index), turn("assistant", index * 7)],
  }));
  const choose = chooser(17);
  const setups = Array.from({ length: 32 }, (_, index) => {
    const kind = index % 4 === 0 ? "trainer" : "sft";
    const packing = index % 2 === 1;
    const settings = {
      per_device_train_batch_size: choose([1, 3, 8]),
      gradient_accumulation_steps: choose([1, 2, 5]),
      num_train_epochs: choose([1, 1.5, 3]),
      ...(kind === "sft" && {
        max_length: choose([96, 160, 400]),
        packing,
        packing_strategy: choose(["bfd", "bfd", "bfd_split", "wrapped"]),
        dataloader_drop_last: choose([false, false, true]),
        max_steps: choose([-1, -1, -1, 7]),
        dataset_num_proc: index === 9 ? 2 : null,
      }),
    };
    return { kind, settings, devices: choose([1, 1, 2, 3]), count: index % 8 === 1 ? 2100 : choose([41, 97]) };
  });
  const ours = [];
  for (const { kind, settings, devices, count } of setups) {
    const {
      per_device_train_batch_size: batchSize,
      gradient_accumulation_steps: gradientAccumulation,
      num_train_epochs: epochs,
    } = settings;
    const own =
      kind === "sft"
        ? { trainer: "trl", trainerConfig: scratchFile("sft.yaml", JSON.stringify(settings)) }
        : { batchSize, gradientAccumulation, epochs };
    const data = scratchFile("rows.jsonl", jsonl(rows.slice(0, count)));
    const { result } = await runJobHere(planJob, { data, tokenizer, devices, ...own });
    expect(result.estimated_because).toEqual([]);
    ours.push({ num_sequences: result.num_sequences, steps: result.steps });
  }
  expect(ours).toEqual(
    await askPeer(join(import.meta.dirname, "plan_runs.py"), { tokenizer, rows, setups }, "training"),
  );
});
