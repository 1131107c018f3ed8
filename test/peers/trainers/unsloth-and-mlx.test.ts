import { join } from "node:path";
import { chooser, compareWithTrainer, modelFolder, type Setup } from "./harness";
import { type RowKind, realRows } from "./rows";

const peer = { script: join(import.meta.dirname, "training.py"), environment: "training" };
const MODELS = ["qwen3", "llama3_1"];
const CHATS: RowKind[] = ["plain", "system", "filledTools", "reasoning", "long"];
const OTHERS: RowKind[] = ["completion", "text"];

const pick = chooser(15);
const some = (choices: Record<string, unknown[]>): object =>
  Object.fromEntries(
    Object.entries(choices).flatMap(([key, values]) => (pick([true, false]) ? [[key, pick(values)]] : [])),
  );

const setupOf =
  (modelKey: string, dataKey: string) =>
  (model: string, kind: RowKind, keys: object, numRows = 50, fails?: Setup["fails"]): Setup => ({
    name: `${model}, ${kind}, ${JSON.stringify(keys)}`,
    config: { [modelKey]: modelFolder(model), [dataKey]: "data", ...keys },
    files: { "data/train.jsonl": realRows(kind, numRows) },
    fails,
  });

const mlx = setupOf("model", "data");
compareWithTrainer({ ...peer, trainer: "mlx-lm" }, [
  ...MODELS.flatMap((model) => [
    ...[...CHATS, "completion" as const].flatMap((kind) => [
      mlx(model, kind, {}),
      mlx(model, kind, { mask_prompt: true }),
    ]),
    mlx(model, "text", {}),
    mlx(model, "text", { mask_prompt: true }, 4, true),
    mlx(model, "alpaca", {}, 4, true),
    mlx(model, "alpaca", { prompt_feature: "instruction", completion_feature: "output", mask_prompt: true }),
  ]),
  ...Array.from({ length: 16 }, () => {
    const keys = some({ mask_prompt: [true, false], max_seq_length: [40, 200, 700], text_feature: ["text", "prompt"] });
    return mlx(pick(MODELS), pick([...CHATS, ...OTHERS, "chatCompletion"]), keys, 12, "maybe");
  }),
  mlx(
    "qwen3",
    "alpaca",
    {
      hf_dataset: [
        { path: "data", text_feature: "output" },
        { path: "data", train_split: "train[-7:]", text_feature: "instruction" },
      ],
    },
    22,
  ),
]);

const MARKERS = {
  qwen3: { instruction_part: "<|im_start|>user\n", response_part: "<|im_start|>assistant\n" },
  llama3_1: {
    instruction_part: "<|start_header_id|>user<|end_header_id|>\n\n",
    response_part: "<|start_header_id|>assistant<|end_header_id|>\n\n",
  },
};
const unsloth = setupOf("model_name", "dataset_name");
compareWithTrainer({ ...peer, trainer: "unsloth" }, [
  ...MODELS.flatMap((model) => [
    ...CHATS.flatMap((kind) => [unsloth(model, kind, MARKERS[model]), unsloth(model, kind, {}, 12)]),
    ...[...OTHERS, "chatCompletion" as const, "sharegpt" as const].map((kind) =>
      unsloth(model, kind, { max_seq_length: 300 }, 12),
    ),
    unsloth(model, "alpaca", {}, 4, true),
  ]),
  ...MODELS.map((model) => unsloth(model, "agent", {}, 3, "maybe")),
  ...["gemma3", "llama2", "gptoss", "deepseek_v3"].map((model) => unsloth(model, "long", {}, 8, "maybe")),
  ...Array.from({ length: 24 }, () => {
    const model = pick(MODELS);
    const keys = some({
      max_seq_length: [60, 200, 700],
      truncation_mode: ["keep_start", "keep_end"],
      last_response_only: [true, false],
      completion_only_loss: [true, false],
      mask_out_tokens: [["</think>", "the"]],
    });
    const markers = pick([{}, MARKERS[model], { instruction_part: "user", response_part: "assistant" }]);
    return unsloth(model, pick([...CHATS, "chatCompletion"]), { ...keys, ...markers }, 12);
  }),
]);
