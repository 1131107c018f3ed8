// Statistics under each trainer's profile, beside our time with no profile and the trainer's own preparation.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { python } from "../../scripts/python.mjs";

const LENGTH = 4096;
const TINY_MODEL = {
  model_type: "qwen3",
  ...{ hidden_size: 8, intermediate_size: 8, head_dim: 8, max_position_embeddings: 32768 },
  ...{ num_hidden_layers: 1, num_attention_heads: 1, num_key_value_heads: 1 },
};
const DATASET_INFO = {
  chat: {
    file_name: "train.jsonl",
    formatting: "sharegpt",
    columns: { messages: "messages" },
    tags: {
      role_tag: "role",
      content_tag: "content",
      user_tag: "user",
      assistant_tag: "assistant",
      system_tag: "system",
    },
  },
};

/** Each trainer's environment, and a config that trains on the answers with as many processes as it takes. */
const trainersFor = (model, cores) => ({
  trl: [
    "training",
    {
      model_name_or_path: model,
      dataset_name: "data",
      max_length: LENGTH,
      assistant_only_loss: true,
      dataset_num_proc: cores,
    },
  ],
  llamafactory: [
    "llamafactory",
    {
      ...{ model_name_or_path: model, stage: "sft", do_train: true, output_dir: "out", template: "qwen3" },
      ...{ dataset: "chat", dataset_dir: "data", cutoff_len: LENGTH, preprocessing_num_workers: cores },
    },
  ],
  axolotl: [
    "axolotl",
    {
      ...{ base_model: model, sequence_len: LENGTH, dataset_num_proc: cores, dataset_prepared_path: "prepared" },
      ...{ micro_batch_size: 1, gradient_accumulation_steps: 1, learning_rate: 0.001 },
      datasets: [{ path: "data/train.jsonl", type: "chat_template" }],
    },
  ],
  unsloth: ["training", { model_name: model, dataset_name: "data", max_seq_length: LENGTH, dataset_num_proc: cores }],
  "mlx-lm": ["training", { model, data: "data", train: true, mask_prompt: true, max_seq_length: LENGTH }],
});

export default async function (bench) {
  await race(bench, 40, ["trl", "llamafactory", "axolotl", "unsloth", "mlx-lm"]);
  // On 40 MB our start-up is over a third of our time, so the two quickest trainers also get the whole corpus.
  await race(bench, 126, ["trl", "llamafactory"]);
}

async function race(bench, sizeInMB, names) {
  const cores = availableParallelism();
  const [model, folder] = ["model", "data"].map((name) => join(bench.scratch, name));
  cpSync(bench.tokenizer("qwen3"), model, { recursive: true });
  writeFileSync(join(model, "config.json"), JSON.stringify(TINY_MODEL));
  mkdirSync(folder, { recursive: true });
  const data = join(folder, "train.jsonl");
  writeFileSync(data, readFileSync(bench.corpus("chat", bench.quick ? 0.2 : sizeInMB)));
  writeFileSync(join(folder, "dataset_info.json"), JSON.stringify(DATASET_INFO));

  const stats = (...flags) => ({ command: bench.cli("stats", ...flags, "--no-cache", "--json"), runs: 5 });
  await bench.time({ command: bench.cli("render", data, "--row", "1", "--tokenizer", model) });
  const rows = [];
  for (const name of names) {
    const [environment, config] = trainersFor(model, cores)[name];
    const path = join(bench.scratch, `${name}.yaml`);
    writeFileSync(path, JSON.stringify(config));
    const files = dirname(dirname(python(environment)));
    const [plain, ours] = await bench.timeInTurn([
      stats(data, "--tokenizer", model),
      stats("--trainer", name, "--trainer-config", path, "--trainer-files", files),
    ]);
    const env = { TOKENLOOM_TEST_ROOT: join(bench.scratch, `${name}-${sizeInMB}`) };
    const theirs = await bench.time({ command: bench.peer("trainer_prepare.py", [name, path], environment), env });
    const { seconds, tokens } = JSON.parse(theirs.stdout.trim().split("\n").at(-1));
    assert.equal(JSON.parse(ours.stdout).kept.total_tokens, tokens, name);
    const figures = [ours.seconds, ours.seconds / plain.seconds, seconds, seconds / ours.seconds];
    rows.push([name, ...figures.map((figure) => figure.toFixed(2))]);
  }
  bench.table(
    `Statistics under a trainer's profile, with Qwen 3, on ${sizeInMB} MB`,
    ["trainer", "our whole process, s", "× no profile", "the trainer, after its imports, s", "× our time"],
    rows,
  );
}
