// Ids and labels against the real LLaMA-Factory: its usual set-ups, every template, and random keys.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findTrainerFiles } from "../../src/model/trainer/files";
import { realData } from "./support";
import { chooser, compareWithTrainer, environmentFolder, modelFolder, type Setup } from "./trainers/harness";
import { datasetFiles } from "./trainers/llamafactory-rows";

const QWEN = { model_name_or_path: modelFolder("qwen3"), template: "qwen3" };
const LLAMA = { model_name_or_path: modelFolder("llama3_1"), template: "llama3" };
/** Its vocabulary is small, so that it loads quickly for each template. */
const SMALL = { model_name_or_path: modelFolder("llama2") };
const DPO = { stage: "dpo" };

function setup(model: object, dataset: string, keys: object = {}, more: Partial<Setup> = {}): Setup {
  const config = { do_train: true, ...model, dataset, ...keys };
  const { model_name_or_path: _, do_train: __, ...shown } = config as Record<string, unknown>;
  const shuffles = /val_size|packing|mix_strategy|few|repeated/.test(JSON.stringify(shown));
  const files = { ...datasetFiles(dataset), ...more.files };
  return { name: JSON.stringify(shown), config, anyOrder: shuffles, ...more, files };
}

const usual = [QWEN, LLAMA].flatMap((model) => [
  ...["plain", "system", "tools", "reasoning", "alpaca"].map((dataset) => setup(model, dataset)),
  setup(model, "long,plain", { cutoff_len: 256 }),
  setup(model, "plain", { train_on_prompt: true }),
  setup(model, "plain,reasoning", { mask_history: true, cutoff_len: 512 }),
  setup(model, "system", { packing: true, cutoff_len: 256 }),
  setup(model, "pairs", DPO),
  setup(model, "pairs", { ...DPO, cutoff_len: 256 }),
  setup(model, "openai,openai_objects,openai_plain"),
  setup(model, "openai_retail", { cutoff_len: 8192 }),
  setup(model, "history,broken,table,sliced"),
]);

const thinking = [false, null].flatMap((enable_thinking) => [
  setup(QWEN, "reasoning,text", { enable_thinking, max_samples: 10 }),
  setup(QWEN, "made_pairs,half_pairs", { ...DPO, enable_thinking }),
]);

const jinja = (name: string) => ({ chat_template: readFileSync(realData(`templates/${name}.jinja`), "utf8") });
const stripping = (content: string) => ({ content, special: true, normalized: false, lstrip: false, rstrip: true });
/** As in Phi-3, the end of a turn takes the white space after it. */
const PHI = modelFolder("llama2", {
  legacy: false,
  added_tokens_decoder: { 32000: stripping("<|end|>"), 32001: stripping("<|user|>") },
});
const alpacaRow = (output: string) => [{ instruction: "Which?", input: "", output }];
const FOLDER = {
  "data/dataset_info.json": { folder: { file_name: "rows" } },
  "data/rows/train.jsonl": alpacaRow("One."),
  "data/rows/test.jsonl": alpacaRow("Two."),
  "data/rows/more.json": alpacaRow("Three."),
};
const special = [
  setup({ model_name_or_path: PHI }, "text", { template: "phi" }),
  setup(SMALL, "folder", { template: "default" }, { files: FOLDER, anyOrder: true }),
  setup(SMALL, "text", { template: "default", val_size: 1 }),
  setup({ model_name_or_path: modelFolder("gemma3") }, "text", { template: "gemma2" }),
  setup({ ...QWEN, template: "qwen3_nothink" }, "reasoning"),
  ...[QWEN, LLAMA].map(({ model_name_or_path }, index) =>
    setup({ model_name_or_path }, "text,calls", {}, { name: `no template, with ${index ? "Llama 3.1" : "Qwen 3"}` }),
  ),
  ...["qwen-2.5", "smollm-2", "zephyr", "gemma-2", "phi-3.5"].map((name) =>
    setup(
      { model_name_or_path: modelFolder("llama2", jinja(name)) },
      "text",
      {},
      { name: `no template, with ${name}`, fails: "maybe" },
    ),
  ),
  setup({ model_name_or_path: modelFolder("llama2", { chat_template: null }) }, "text"),
  setup(SMALL, "text", { template: "qwen", add_tokens: "brown fox, Héllo", add_special_tokens: "jumps,<think>" }),
  setup(
    SMALL,
    "text",
    { template: "qwen", new_special_tokens_config: "new.yaml" },
    { files: { "new.yaml": '"<think>": Opens\n' } },
  ),
];

const failing = [
  ...[
    "no_input",
    "wrong_tags",
    "calls_as_sharegpt",
    "parts",
    "bad_call",
    "no_parameters",
    "dates",
    "pairs",
    "absent",
  ].map((dataset) => [dataset, {}] as const),
  ...[
    DPO,
    { template: "qwen33" },
    { template: "glm4", train_on_prompt: true },
    { tool_format: "json" },
    { mask_history: true, train_on_prompt: true },
    { val_size: 7 },
    { interleave_probs: "1" },
  ].map((keys) => ["text", keys] as const),
  ["text,history", { mix_strategy: "interleave_once" }] as const,
  ["parallel_calls", { tool_format: "glm4" }] as const,
  ["stray_image", { template: "qwen2_vl" }] as const,
].map(([dataset, keys]) => setup({ ...SMALL, template: "default" }, dataset, keys, { fails: true }));

// The names come from the source by a pattern, and not from the reader that is under test.
const installed = await findTrainerFiles(
  [environmentFolder("llamafactory")],
  { folder: "llamafactory", distribution: "llamafactory", testedVersion: "" },
  (path) => path,
);
const namesIn = async (path: string, pattern: RegExp): Promise<string[]> =>
  Array.from((await installed.read(path)).text.matchAll(pattern), ([, name]) => name);
const TEMPLATES = await namesIn("data/template.py", /^register_template\(\n\s+name="(.+?)"/gm);
const TOOL_FORMATS = await namesIn("data/tool_utils.py", /^ {4}"(\w+)": \w+ToolUtils\(\),$/gm);
if (TEMPLATES.length < 100 || TOOL_FORMATS.length < 10) throw new Error("The trainer's templates were not found.");

const templates = TEMPLATES.map((template) => setup(SMALL, "text,calls", { template, cutoff_len: 500 }));

const toolFormats = TOOL_FORMATS.map((tool_format) =>
  setup(SMALL, `tools,calls,thoughtful_calls${tool_format === "glm4" ? "" : ",parallel_calls"}`, {
    template: "qwen",
    tool_format,
    max_samples: 12,
  }),
);

const random = Array.from({ length: 40 }, (_, seed) => {
  const pick = chooser(seed);
  const sometimes = (key: string, ...values: unknown[]) => pick([{}, { [key]: pick(values) }]);
  const isPair = pick([false, false, true]);
  const model = pick([
    QWEN,
    LLAMA,
    ...["qwen3", "glm4", "glm4_7", "llama2", "chatglm3", "mistral"].map((template) => ({ ...SMALL, template })),
  ]);
  const datasets = isPair
    ? [pick(["pairs", "made_pairs"]), "alpaca_pairs"]
    : [pick(["plain", "tools", "reasoning", "few"]), pick(["text", "repeated", "history"])];
  const mix = pick([
    {},
    {},
    { mix_strategy: pick(["interleave_under", "interleave_over"]), ...sometimes("interleave_probs", "0.7,0.3") },
  ]);
  const keys = {
    ...(isPair ? DPO : pick([{}, { mask_history: true }, { mask_history: true }, { train_on_prompt: true }])),
    cutoff_len: pick([17, 64, 200, 1024]),
    max_samples: pick([9, 15]),
    ...sometimes("enable_thinking", true, false, null),
    ...sometimes("preserve_thinking", true),
    ...sometimes("default_system", "", "Be kind."),
    ...sometimes("tool_format", "default", "qwen", "llama3", "mistral"),
    ...pick([{}, sometimes(isPair ? "packing" : pick(["packing", "neat_packing"]), true)]),
    ...sometimes("val_size", 0.25, 2),
    ...sometimes("seed", 7),
    ...mix,
  };
  return setup(model, datasets.join(", "), keys, { fails: "maybe" });
});

compareWithTrainer(
  {
    trainer: "llamafactory",
    script: join(import.meta.dirname, "trainers/llamafactory_oracle.py"),
    environment: "llamafactory",
  },
  [...usual, ...thinking, ...special, ...failing, ...templates, ...toolFormats, ...random],
);
