// Every row's ids and labels against the real axolotl.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { chooser, compareWithTrainer, environmentFolder, modelFolder, type Setup } from "./trainers/harness";
import { type RowKind, realRows } from "./trainers/rows";

const MODELS = { qwen: "qwen3", llama: "llama3_1", gemma: "gemma3", mistral: "llama2", deepseek: "deepseek_v3" };
type Model = keyof typeof MODELS;

/** Beside the config of a Llama model, its own class would have it rebuilt. */
const AS_SAVED = { tokenizer_class: "PreTrainedTokenizerFast" };
const NEEDED = { learning_rate: 0.001, micro_batch_size: 1, gradient_accumulation_steps: 1, output_dir: "out" };

function setup(name: string, model: Model, rows: object[], dataset: object, top: object = {}, rest = {}): Setup {
  const base = {
    ...NEEDED,
    base_model: modelFolder(MODELS[model], model === "deepseek" ? AS_SAVED : {}),
    sequence_len: 4096,
    shuffle_merged_datasets: false,
  };
  const config = { ...base, datasets: [{ path: "rows.jsonl", ...dataset }], ...top };
  return { name: `${name} (${model})`, config, files: { "rows.jsonl": rows }, ...rest };
}

const CHAT = { type: "chat_template" };
const SHAREGPT = {
  ...CHAT,
  field_messages: "conversations",
  message_property_mappings: { role: "from", content: "value" },
};
const PAIRS = { type: "chat_template.default", field_messages: "prompt" };
const FAILS = { fails: true };
const MAYBE = { fails: "maybe" };
/** Most templates raise on a call that has no content. */
const withContent = (row) => ({ ...row, messages: row.messages.map((turn) => ({ content: "", ...turn })) });
const few = (kind: RowKind, count = 8) =>
  realRows(kind, count).map((row) => (kind === "tools" ? withContent(row) : row));
const turns = (...pairs: [string, unknown, object?][]): object => ({
  messages: pairs.map(([role, content, others]) => ({ role, content, ...others })),
});

const usual = (["qwen", "llama"] as const).flatMap((model) => {
  const own = { chat_template: model === "qwen" ? "qwen3" : "llama3" };
  const dpo = { rl: "dpo" };
  return [
    ...(["plain", "system", "tools", "reasoning"] as const).flatMap((kind) => [
      setup(`${kind} rows, the model's template`, model, few(kind, 50), CHAT),
      setup(`${kind} rows, axolotl's template`, model, few(kind, 50), CHAT, own),
    ]),
    setup("long rows dropped", model, realRows("long"), CHAT, { ...own, sequence_len: 1024 }),
    setup("long rows cut", model, realRows("long"), CHAT, { sequence_len: 512, excess_length_strategy: "truncate" }),
    setup("Alpaca rows", model, realRows("alpaca"), { type: "alpaca" }, { sequence_len: 256 }),
    setup("pairs, the model's template", model, realRows("pairs"), PAIRS, dpo),
    setup("pairs, axolotl's template", model, realRows("pairs"), PAIRS, { ...dpo, ...own, sequence_len: 256 }),
    setup("pairs cut", model, realRows("pairs"), PAIRS, {
      ...dpo,
      sequence_len: 256,
      excess_length_strategy: "truncate",
    }),
  ];
});

/** Text that begins or ends as axolotl's placeholders do, or that merges with what the template puts around it. */
const ODD_ROWS = ["", " ", "[[a]]", "zz", "[", "z ]", "\n\nfirst\n", "🧵é", "ends in space ", "<|im_end|>"].map(
  (text) => turns(["user", text], ["assistant", text], ["user", "More?"], ["assistant", `${text}.`]),
);
const FLAGGED_ROWS = [
  turns(["user", "Hi", { train: true }], ["assistant", "No.", { train: false }], ["user", "Hi"], ["assistant", "Yes."]),
  turns(
    ["user", "Count 🧵"],
    [
      "assistant",
      "One 🧵 two, three and four.",
      {
        ranges: [
          [0, 5, false],
          [6, 13, true],
          [14, 17, false],
          [18, 25, true],
        ].map(([begin_offset, end_offset, train]) => ({ begin_offset, end_offset, train })),
      },
    ],
  ),
];
const part = (text: string, others = {}): object => ({ type: "text", text, ...others });
const PART_ROWS = [
  turns(
    ["user", [part("Add "), part("them.")]],
    ["assistant", [part("Wrong start.", { train: false }), part(" It is 4.")]],
  ),
  turns(
    ["user", [part("Why?")]],
    [
      "assistant",
      [part("Because.", { weight: 1 })],
      { reasoning_content: [part("Hm, no.", { weight: 0 }), part(" Oh yes.")] },
    ],
  ),
];
const call = (args: unknown): object => ({
  tool_calls: [{ type: "function", function: { name: "f", arguments: args } }],
});
const renamed = (rows: object[], names: Record<string, string>): object[] =>
  rows.map((row) => Object.fromEntries(Object.entries(row).map(([key, value]) => [names[key] ?? key, value])));
const QA = renamed(few("alpaca"), { instruction: "question", output: "answer", input: "category" });
const withSystem = (rows: object[], column = "system"): object[] =>
  rows.map((row, index) => ({ ...row, [column]: index % 2 ? "Be brief." : "" }));
const CHATML_TOKENS = {
  chat_template: "chatml",
  tokens: ["<|im_start|>"],
  special_tokens: { eos_token: "<|im_end|>" },
};

const particular = [
  ...(["qwen", "llama", "mistral", "gemma"] as const).flatMap((model) => {
    const chat = { ...CHAT, chat_template: model === "mistral" ? "mistral_v1" : undefined };
    return [
      setup("odd text", model, ODD_ROWS, chat),
      setup("odd text, all trained", model, ODD_ROWS, { ...chat, train_on_eos: "all" }, { train_on_inputs: true }),
    ];
  }),
  setup("calls with no content", "llama", realRows("tools"), CHAT),
  setup("calls with no content", "qwen", realRows("tools"), CHAT, { chat_template: "qwen3" }),
  setup("calls with no content, the model's template", "qwen", realRows("tools"), CHAT, {}, FAILS),
  setup("a tokenizer with no template", "mistral", few("plain"), CHAT, {}, FAILS),
  setup(
    "two rules for one end token",
    "gemma",
    few("plain"),
    { ...CHAT, train_on_eot: "last" },
    { eot_tokens: ["<end_of_turn>", "<eos>"] },
    FAILS,
  ),
  setup("ShareGPT rows", "qwen", few("sharegpt"), SHAREGPT),
  setup("ShareGPT rows with tools as text", "qwen", few("sharegptTools"), {
    ...SHAREGPT,
    roles: { user: ["human"], assistant: ["gpt", "function_call"], tool: ["observation"] },
  }),
  setup("flags on turns", "qwen", FLAGGED_ROWS, {
    ...CHAT,
    message_field_training: "train",
    message_field_training_detail: "ranges",
  }),
  setup("flags on parts", "qwen", PART_ROWS, CHAT, { chat_template: "qwen3" }),
  setup("a system column", "llama", withSystem(few("plain")), { ...CHAT, field_system: "other" }),
  setup(
    "a system column that a row lacks",
    "qwen",
    [{ ...few("plain")[0], system: "Hi" }, few("plain")[1]],
    CHAT,
    {},
    MAYBE,
  ),
  setup(
    "turns as JSON text",
    "qwen",
    few("tools").map(({ messages, tools }) => ({ messages: JSON.stringify(messages), tools: JSON.stringify(tools) })),
    CHAT,
  ),
  setup("null arguments", "qwen", [turns(["user", "Go"], ["assistant", "", call({ a: null, b: 1 })])], CHAT),
  setup("template variables", "llama", few("system"), CHAT, { chat_template_kwargs: { date_string: "1 May 2020" } }),
  setup("new tokens", "llama", few("plain"), CHAT, CHATML_TOKENS),
  setup("new tokens", "mistral", few("plain"), CHAT, CHATML_TOKENS),
  setup("a default system message", "qwen", few("plain"), CHAT, {
    chat_template: "chatml",
    default_system_message: "Hi",
  }),
  setup(
    "eot_tokens",
    "gemma",
    few("plain"),
    { ...CHAT, train_on_eot: "last" },
    { eot_tokens: ["<end_of_turn>", "<unused>"], special_tokens: { eos_token: "<eos>" } },
  ),
  setup(
    "a dataset's own template",
    "qwen",
    few("plain"),
    { ...CHAT, chat_template: "chatml" },
    { chat_template: "qwen3" },
  ),
  setup("a dataset's Jinja with no chat_template", "qwen", few("plain"), { ...CHAT, chat_template_jinja: "{{ 1 }}" }),
  setup("a fallback template", "qwen", few("plain"), CHAT, { chat_template: "tokenizer_default_fallback_llama3" }),
  setup("Jinja in the config", "llama", few("plain"), CHAT, {
    chat_template_jinja: "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}",
  }),
  setup("another tokenizer", "llama", few("plain"), CHAT, { tokenizer_config: modelFolder("qwen3") }),
  setup("a slice", "qwen", few("plain", 30), { ...CHAT, split: "train[10%:45%]" }),
  setup("packing, with rows that train nothing", "qwen", [...few("plain"), turns(["user", "Hi"])], CHAT, {
    sample_packing: true,
  }),
  ...[
    "alpaca:chat",
    "alpaca:chatml",
    "alpaca:phi",
    "alpaca_instruct",
    "alpaca_instruct.load_no_prompt",
    "alpaca_chat",
    "alpaca_chat.load_concise",
    "alpaca_chat.load_no_prompt",
  ].map((type) => setup(type, "mistral", few("alpaca"), { type })),
  ...["jeopardy", "alpaca_chat.load_qa"].map((type) => setup(type, "llama", QA, { type })),
  ...["", ".load_instruct", ".load_chat"].map((loader) =>
    setup(`alpaca_w_system${loader}`, "llama", withSystem(few("alpaca")), { type: `alpaca_w_system${loader}` }),
  ),
  ...Object.entries({
    gpteacher: { output: "response" },
    oasst: { instruction: "INSTRUCTION", output: "RESPONSE" },
    summarizetldr: { instruction: "article", output: "summary" },
    "alpaca_chat.load_camel_ai": { instruction: "message_1", output: "message_2" },
    "alpaca_w_system.load_open_orca": { instruction: "question", output: "response", input: "system_prompt" },
    "alpaca_w_system.load_open_orca_chatml": { instruction: "question", output: "response", input: "system_prompt" },
  }).map(([type, names]) => setup(type, "qwen", renamed(few("alpaca"), names), { type })),
  setup(
    "empty and missing answers",
    "llama",
    [{ instruction: "A", output: "" }, { instruction: "B" }, { instruction: "", input: "C", output: "D" }],
    { type: "alpaca" },
  ),
  setup("a prompt in the config", "llama", withSystem(QA, "rule"), {
    type: {
      field_instruction: "question",
      field_output: "answer",
      field_system: "rule",
      no_input_format: "{{Q}} {instruction}\n",
      system_format: "<{system}>",
    },
  }),
  ...(["llama", "qwen"] as const).map((model) =>
    setup(
      "completion",
      model,
      [...few("text"), { text: "" }, { text: "a" }],
      { type: "completion" },
      { sequence_len: 16 },
    ),
  ),
  setup(
    "input_output",
    "mistral",
    [
      {
        segments: [
          { label: false, text: "<s>Hi\n" },
          { label: true, text: "there</s>" },
        ],
      },
    ],
    { type: "input_output" },
  ),
  setup("ready ids", "qwen", [{ input_ids: [5, 6, 7], attention_mask: [1, 1, 1], labels: [-100, 6, 7] }], {}),
  {
    ...setup(
      "two datasets",
      "qwen",
      [],
      {},
      {
        datasets: [
          { path: "a.jsonl", type: "alpaca" },
          { path: "b.jsonl", ...SHAREGPT, train_on_eos: "none" },
        ],
      },
    ),
    files: { "a.jsonl": few("alpaca"), "b.jsonl": few("sharegpt") },
  },
  {
    ...setup(
      "data_files and a Jinja file",
      "qwen",
      [],
      { ...CHAT, path: "data", data_files: ["data/a.jsonl", "data/b.jsonl"] },
      { chat_template_jinja: "own.jinja" },
    ),
    files: {
      "data/a.jsonl": few("plain"),
      "data/b.jsonl": few("system"),
      "own.jinja": "{% for message in messages %}{{ message.content }}\r\n{{ eos_token }}{% endfor %}\n",
    },
  },
  ...(
    [
      [
        "chatml.default",
        "qwen",
        withSystem(renamed(few("textPairs"), { prompt: "question", chosen: "chosen_response" })),
      ],
      ["chatml.intel", "qwen", withSystem(renamed(few("textPairs"), { prompt: "question" }))],
      ["chatml.ultra", "mistral", few("wholePairs")],
      ["llama3.argilla_chat", "llama", few("implicitPairs")],
      ["llama3.icr", "llama", renamed(few("textPairs"), { prompt: "input" })],
      ["llama3.prompt_pairs", "llama", few("textPairs")],
      ["llama3", "llama", withSystem(few("textPairs"))],
      ["chat_template.argilla_chat", "qwen", few("implicitPairs")],
      ["passthrough", "mistral", few("textPairs")],
      [undefined, "qwen", few("textPairs")],
      [
        { prompt_format: "{system} Q: {prompt}", chosen_format: " {chosen}", field_system: "rule" },
        "gemma",
        withSystem(few("textPairs"), "rule"),
      ],
    ] as [unknown, Model, object[]][]
  ).map(([type, model, rows]) => setup(`DPO with ${JSON.stringify(type)}`, model, rows, { type }, { rl: "dpo" })),
  setup("DPO with a string prompt", "llama", few("wholePairs"), PAIRS, { rl: "ipo" }, MAYBE),
  setup("DPO with a dataset's template", "qwen", few("pairs"), { ...PAIRS, chat_template: "llama3" }, { rl: "dpo" }),
  setup(
    "DPO with white space around answers",
    "llama",
    [{ prompt: "Hi", chosen: " Yes. ", rejected: "dummy" }],
    PAIRS,
    { rl: "dpo" },
  ),
  setup("DPO with an empty prompt", "qwen", [{ prompt: "", chosen: "a", rejected: "b" }], {}, { rl: "dpo" }, FAILS),
  setup("DPO on ShareGPT rows", "qwen", few("sharegptPairs"), { ...SHAREGPT, type: PAIRS.type }, { rl: "dpo" }, FAILS),
  setup("DPO with packing", "qwen", few("pairs"), PAIRS, { rl: "dpo", sample_packing: true }, FAILS),
  setup("Alpaca rows as a chat", "qwen", few("alpaca"), CHAT, {}, FAILS),
  setup("a chat as Alpaca rows", "qwen", few("plain"), { type: "alpaca" }, {}, FAILS),
  setup(
    "ShareGPT rows with no mappings",
    "qwen",
    few("sharegpt"),
    { ...CHAT, field_messages: "conversations" },
    {},
    FAILS,
  ),
  setup("type sharegpt", "qwen", few("sharegpt"), { type: "sharegpt" }, {}, FAILS),
  setup("arguments that are no JSON", "qwen", [turns(["user", "Go"], ["assistant", "", call("{a")])], CHAT, {}, FAILS),
  setup("an unknown template", "qwen", few("plain"), CHAT, { chat_template: "qwen9" }, FAILS),
  setup("an unknown style", "qwen", few("alpaca"), { type: "alpaca:odd" }, {}, FAILS),
  setup("a stray brace in a format", "qwen", few("alpaca"), { type: { no_input_format: "{question}" } }, {}, FAILS),
  setup(
    "an end token of several ids",
    "llama",
    few("plain"),
    CHAT,
    { chat_template: "chatml", eot_tokens: ["<|im_end|>"] },
    FAILS,
  ),
  setup("raise on a long row", "qwen", few("long"), CHAT, { sequence_len: 64, excess_length_strategy: "raise" }, FAILS),
];

const TEMPLATES = ["chatml", "qwen3", "llama3", "qwen_25", "gemma3", "phi_35"];

function randomSetup(seed: number): Setup {
  const pick = chooser(seed);
  const maybe = <Item>(...items: Item[]): Item | undefined => pick([undefined, pick(items)]);
  const model = pick(["qwen", "qwen", "llama", "llama", "mistral", "gemma"] as const);
  const kind = pick(["plain", "system", "tools", "reasoning", "long", "sharegpt", "alpaca", "pairs"] as const);
  const ends = ["all", "turn", "last", "none"];
  const top = {
    chat_template: model === "mistral" ? pick(TEMPLATES) : maybe(...TEMPLATES, "tokenizer_default"),
    sequence_len: pick([96, 256, 512, 4096]),
    excess_length_strategy: pick([undefined, "drop", "truncate", "truncate"]),
    train_on_inputs: maybe(false, false, true),
    min_sample_len: maybe(2, 60),
    ...(model === "mistral"
      ? { tokens: maybe(["<|im_start|>", "<|end|>"]), special_tokens: maybe({ eos_token: "<|im_end|>" }) }
      : {}),
    ...(kind === "pairs"
      ? { rl: "dpo" }
      : {
          sample_packing: maybe(true, false),
          eot_tokens: maybe([
            { qwen: "<|im_end|>", llama: "<|eot_id|>", mistral: "</s>", gemma: "<end_of_turn>" }[model],
          ]),
        }),
  };
  const chat = {
    ...(kind === "sharegpt" ? SHAREGPT : CHAT),
    roles_to_train: maybe(["assistant", "user"], ["gpt"], ["system", "tool", "assistant"]),
    train_on_eos: maybe(...ends),
    train_on_eot: maybe(...ends),
    split_thinking: kind === "reasoning" ? pick([true, true, false]) : undefined,
    drop_system_message: maybe(true),
  };
  const dataset = kind === "pairs" ? PAIRS : kind === "alpaca" ? { type: pick(["alpaca", "alpaca:chat"]) } : chat;
  // A short row, since axolotl stops when it has dropped every row.
  const [first] = few(kind, 1);
  const short =
    kind === "pairs" || kind === "alpaca" || kind === "sharegpt"
      ? first
      : turns(["user", "Hi"], ["assistant", "word ".repeat(55)]);
  return setup(`random keys ${seed}, ${kind} rows`, model, [...few(kind), short], dataset, top, MAYBE);
}

const library = join(environmentFolder("axolotl"), "lib");
const templateFolder = join(library, readdirSync(library)[0], "site-packages/axolotl/utils/chat_templates/templates");
const FAMILIES: [RegExp, Model][] = [
  [/^(qwen|chatml|nemotron|falcon)/, "qwen"],
  [/^gemma/, "gemma"],
  [/^(mistral|pixtral|llava)/, "mistral"],
  [/^deepseek/, "deepseek"],
];

/** Some templates refuse a system turn, and then both sides must. */
const templates = readdirSync(templateFolder).flatMap((file) => {
  const name = file.replace(/\.jinja$/, "");
  const model = FAMILIES.find(([pattern]) => pattern.test(name))?.[1] ?? "llama";
  const dataset = { ...CHAT, chat_template: name };
  const top = { sequence_len: name.startsWith("command_a") ? 2048 : 768, excess_length_strategy: "truncate" };
  return [
    setup(
      `template ${name}: plain, multi-turn and long rows`,
      model,
      [...few("plain", 3), ...few("long", 2)],
      dataset,
      top,
    ),
    setup(`template ${name}: system rows`, model, few("system", 3), dataset, top, MAYBE),
    setup(`template ${name}: tool rows`, model, few("tools", 3), dataset, {}, MAYBE),
  ];
});

compareWithTrainer(
  { trainer: "axolotl", script: join(import.meta.dirname, "trainers/axolotl_oracle.py"), environment: "axolotl" },
  [...usual, ...particular, ...Array.from({ length: 60 }, (_, seed) => randomSetup(seed)), ...templates],
);
