import { join } from "node:path";
import { chooser, compareWithTrainer, modelFolder, type Setup } from "./harness";
import { type RowKind, realRows } from "./rows";

const MODELS = ["qwen3", "llama3_1"];
const MARKED = `{% for m in messages %}{{ '[' + m.role + '] ' }}{% if m.role == 'assistant' %}{% generation %}{{ m.content + eos_token }}{% endgeneration %}{% else %}{{ m.content }}{% endif %}{{ ' ' }}{% endfor %}{% if add_generation_prompt %}[assistant] {% endif %}`;
const DPO = { beta: 0.1 };

function setup(model: string, kind: RowKind, keys: object, more: Partial<Setup> = {}, numRows = 50): Setup {
  return {
    name: `${model}, ${kind}, ${JSON.stringify(keys).replace(/"[^"]*[\\/]/g, '"')}`,
    config: { model_name_or_path: modelFolder(model), dataset_name: "data", ...keys },
    files: { "data/train.jsonl": realRows(kind, numRows), "marked.jinja": MARKED },
    anyOrder: "packing" in keys,
    ...more,
  };
}

const CHATS: RowKind[] = ["plain", "system", "filledTools", "reasoning", "long"];

const fixed = MODELS.flatMap((model) => [
  ...CHATS.flatMap((kind) => [setup(model, kind, {}), setup(model, kind, { assistant_only_loss: true })]),
  ...(["completion", "chatCompletion", "text", "sharegpt"] as const).map((kind) => setup(model, kind, {})),
  ...(["pairs", "implicitPairs", "textPairs"] as const).map((kind) => setup(model, kind, DPO)),
  setup(model, "pairs", { ...DPO, max_length: 256 }),
  setup(model, "alpaca", {}, { fails: true }),
  setup(model, "wholePairs", DPO, { fails: true }),
]);

const pick = chooser(15);
const some = (choices: Record<string, unknown[]>): object =>
  Object.fromEntries(
    Object.entries(choices).flatMap(([key, values]) => (pick([true, false]) ? [[key, pick(values)]] : [])),
  );
const CUT = { max_length: [48, 200, 600, null], truncation_mode: ["keep_start", "keep_end"] };
const random = Array.from({ length: 40 }, (_, index) => {
  const model = pick(MODELS);
  if (index % 5 === 0)
    return setup(model, pick(["pairs", "implicitPairs", "textPairs"]), { ...DPO, ...some(CUT) }, {}, 12);
  const keys = some({
    ...CUT,
    assistant_only_loss: [true, false],
    completion_only_loss: [true, false],
    padding_free: [false, false, true],
    eos_token: [model === "qwen3" ? "<|endoftext|>" : "<|end_of_text|>"],
    chat_template_path: ["marked.jinja"],
  });
  const packing = pick([{}, {}, { packing: true }, { packing: true, packing_strategy: "bfd_split" }]);
  const kind = pick<RowKind>([...CHATS, "completion", "chatCompletion", "text"]);
  return setup(model, kind, { ...keys, ...packing }, { fails: "maybe" }, 12);
});

const withRows = (name: string, rows: object[], keys: object = {}, more: Partial<Setup> = {}): Setup => ({
  ...setup("qwen3", "plain", keys, more),
  name,
  files: { "data/train.jsonl": rows },
});
const [chat] = realRows("plain");
const special = [
  withRows("another text column", realRows("alpaca", 8), { dataset_text_field: "output" }),
  withRows("a text column takes the eos of a completion", [{ prompt: "Say a", completion: " a", text: "x" }]),
  withRows("a prompt column beside messages", [{ ...chat, prompt: "Hello" }], {}, { fails: true }),
  withRows(
    "template variables in one row only",
    [chat, { ...chat, chat_template_kwargs: { a: 1 } }],
    {},
    { fails: true },
  ),
  withRows(
    "tools as a string",
    realRows("filledTools", 4).map((row) => ({ ...row, tools: JSON.stringify(row.tools) })),
  ),
  withRows("ids with a mask", [{ input_ids: [5, 6, 7], assistant_masks: [0, 1, 1], completion_mask: [0, 0, 1] }]),
  withRows(
    "text pairs with no prompt column",
    [
      { chosen: "The sky is blue.", rejected: "The sky is green." },
      { chosen: "Same", rejected: "Same" },
      { chosen: "Yes ", rejected: "No" },
      { chosen: "😀 a", rejected: "😁 b" },
    ],
    DPO,
  ),
  {
    name: "a mixture with fractions, columns and a slice",
    config: {
      model_name_or_path: modelFolder("qwen3"),
      datasets: [
        { path: "json", data_files: "a.jsonl", split: "train[10%:85%]", fraction: 0.7 },
        { path: "json", data_files: { train: "b.jsonl" }, columns: ["messages"], fraction: 0.3 },
      ],
    },
    files: {
      "a.jsonl": realRows("plain", 25),
      "b.jsonl": realRows("system", 20).map((row) => ({ ...row, prompt: "x" })),
    },
  },
  setup("llama3_1", "plain", { chat_template_path: modelFolder("qwen3"), assistant_only_loss: true }, {}, 8),
  setup("llama2", "plain", {}, { fails: true }, 8),
  setup("llama2", "plain", { chat_template_path: "marked.jinja", assistant_only_loss: true }, {}, 8),
  setup("qwen3", "tools", {}, { fails: true }),
  ...MODELS.map((model) =>
    setup(model, "agent", { assistant_only_loss: true, max_length: null }, { fails: "maybe" }, 3),
  ),
  setup("llama2", "completion", {}, {}, 8),
  setup("gemma3", "text", {}, {}, 8),
  setup("gemma3", "plain", { assistant_only_loss: true }, { fails: "maybe" }, 8),
];

compareWithTrainer({ trainer: "trl", script: join(import.meta.dirname, "training.py"), environment: "training" }, [
  ...fixed,
  ...random,
  ...special,
]);
