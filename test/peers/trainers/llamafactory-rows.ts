// The datasets of the comparison with LLaMA-Factory: real rows, and rows written to reach its special cases.
import { readFileSync } from "node:fs";
import { readJsonl } from "../../support/files";
import { realData } from "../support";

const NUM_ROWS = 50;
const real = (path: string) =>
  (path.endsWith(".jsonl") ? readJsonl(realData(path)) : JSON.parse(readFileSync(realData(path), "utf8"))).slice(
    0,
    NUM_ROWS,
  );

const turns = (...pairs: [string, string][]) => pairs.map(([from, value]) => ({ from, value }));
const chat = (...values: string[]) => ({
  conversations: values.map((value, index) => ({ from: index % 2 ? "gpt" : "human", value })),
});
const thought = (text: string) => `<think>\n${text}\n</think>\n\n`;
const LONG = "The quick brown fox, 快速的棕色狐狸, jumps 1234 times. ".repeat(24);

const TEXT_ROWS = [
  chat("What is 2 + 2?", "It is 4."),
  { conversations: turns(["system", "Be brief."], ["human", " Héllo {{idx}} $& 🙂\n"], ["gpt", "\nHi. "]) },
  chat("One?", "First.", "Two?", `${thought("Count on.")}Second.`, "Three?", "Third."),
  chat(LONG, "Short."),
  chat("Short?", LONG),
  chat("One?", "First.", LONG, LONG, "Three?", "Third."),
  chat("Why?", `${thought("a")}${thought("b")}\nBecause.`, "And?", "Only </think> the end."),
].map((row) => ({ ...row, tools: "" }));

const weather = {
  name: "get_weather",
  description: "Météo",
  parameters: {
    type: "object",
    properties: {
      city: { type: "string", description: "Where" },
      unit: { type: "string", enum: ["c", "f"] },
      days: { type: "array", items: { type: "integer" } },
    },
    required: ["city"],
  },
  response: { type: "object", description: "A forecast" },
};
const clock = { type: "function", function: { name: "now", parameters: { type: "object", properties: {} } } };
const CALL =
  '{"name": "get_weather", "arguments": {"unit": "c", "city": "Zürich", "days": [1, 2.0], "x": {"b": null, "a": true}}}';
const withCall = (call: string) => ({
  conversations: turns(["human", "Weather?"], ["function_call", call], ["observation", '{"c": 3}'], ["gpt", "Cold."]),
  tools: JSON.stringify([weather, clock]),
});

const PAIRS = [
  [chat("Why?"), "Because.", "No."],
  [chat("One?", `${thought("Count.")}First.`, "Two?"), `${thought("More.")}Second.`, "Third."],
  [chat(LONG), "Short.", `${thought("Hm.")}${LONG}`],
].map(([prompt, chosen, rejected]) => ({
  ...(prompt as object),
  chosen: { from: "gpt", value: chosen },
  rejected: { from: "gpt", value: rejected },
}));

/** The parts of these rows as the trainer takes them: one string, with thoughts in a think block. */
const reasoning = () =>
  real("chat/reasoning_parts_messages.jsonl").map(({ messages, tools }) => ({
    tools: tools ?? "",
    messages: messages.map(({ role, content }) => ({
      role: content.some(({ type }) => type === "tool_call") ? "function_call" : role,
      content: content
        .map(({ type, value }) =>
          type === "reasoning" ? thought(value) : type === "tool_call" ? `<tool_call>${value}</tool_call>` : value,
        )
        .join(""),
    })),
  }));

const withObjectArguments = (row) => ({
  ...row,
  messages: row.messages.map((turn) => ({
    ...turn,
    tool_calls: turn.tool_calls?.map((call) => ({
      ...call,
      function: { ...call.function, arguments: JSON.parse(call.function.arguments) },
    })),
  })),
});

const tags = {
  role_tag: "role",
  content_tag: "content",
  user_tag: "user",
  assistant_tag: "assistant",
  system_tag: "system",
  observation_tag: "tool",
  function_tag: "function_call",
};
const MESSAGES = { formatting: "sharegpt", columns: { messages: "messages" }, tags };
const OPENAI = { formatting: "openai", columns: { messages: "messages", tools: "tools" }, tags };
const TOOLS = { formatting: "sharegpt", columns: { messages: "conversations", tools: "tools" } };
const SIDES = { chosen: "chosen", rejected: "rejected" };
const RANKED = { formatting: "sharegpt", ranking: true, columns: { messages: "conversations", ...SIDES } };

type Dataset = [entry: object, rows: object[] | string, extension?: string];

function allDatasets(): Record<string, Dataset> {
  const stock = real("chat/stock_tools_messages.jsonl");
  const alpaca = real("chat/alpaca_en.json");
  const history = [
    {
      q: "Three?",
      a: "Third.",
      past: [
        ["One?", "First."],
        ["Two?", "Second."],
      ],
      rule: "Count.",
    },
    { q: "Alone?", a: "Yes." },
    { q: "Unanswered?", past: [] },
    { q: "", a: "" },
  ];
  const broken = [
    chat("Fine?", "Yes."),
    chat("Ends", "with", "the user"),
    { conversations: turns(["human", "Twice"], ["human", "Again"], ["gpt", "No"]) },
    { conversations: turns(["human", "Late"], ["gpt", "Yes"], ["system", "Rule"], ["gpt", "No"]) },
    { conversations: turns(["user", "Other"], ["assistant", "Names"]) },
    {
      conversations: [
        { role: "user", content: "Other" },
        { role: "assistant", content: "Keys" },
      ],
    },
    { conversations: [] },
  ];
  return {
    plain: [MESSAGES, real("chat/tulu3_oasst_messages.jsonl")],
    system: [MESSAGES, real("chat/gsm8k_messages.jsonl")],
    tools: [TOOLS, real("chat/glaive_tools_sharegpt.json"), "json"],
    reasoning: [{ ...OPENAI, formatting: "sharegpt" }, reasoning()],
    long: [{ columns: { prompt: "prompt", response: "completion" } }, real("chat/quoref_prompt_completion.jsonl")],
    alpaca: [{}, alpaca, "json"],
    pairs: [RANKED, real("pairs/dpo_sharegpt_en.json"), "json"],
    openai: [OPENAI, stock],
    openai_objects: [OPENAI, stock.map(withObjectArguments), "json"],
    openai_retail: [OPENAI, real("chat/retail_tools_messages.jsonl").slice(0, 4)],
    openai_plain: [
      OPENAI,
      [
        ...real("chat/gsm8k_messages.jsonl").slice(0, 3),
        ...real("chat/tulu3_oasst_messages.jsonl")
          .slice(0, 3)
          .map(({ messages }) => ({ messages })),
      ],
    ],
    few: [{ num_samples: 7 }, alpaca],
    repeated: [{ ...TOOLS, num_samples: 19 }, TEXT_ROWS],
    sliced: [{ split: "train[10%:20]" }, alpaca],
    text: [TOOLS, TEXT_ROWS],
    calls: [TOOLS, [withCall(CALL), { ...chat("None?", "None."), tools: "[]" }]],
    thoughtful_calls: [
      TOOLS,
      [withCall(thought("Look it up.") + CALL), withCall(`Wait. <tool_call>${CALL}</tool_call>`)],
    ],
    parallel_calls: [TOOLS, [withCall(`[${CALL}, {"name": "now", "arguments": {}}]`)]],
    made_pairs: [RANKED, PAIRS],
    alpaca_pairs: [
      { ranking: true, columns: { prompt: "q", ...SIDES } },
      ["Why?", "How?", "When?", "Who?", "Where?"].map((q) => ({ q, chosen: "So.", rejected: "No." })),
    ],
    half_pairs: [
      { ranking: true, columns: { prompt: "q", ...SIDES } },
      [
        { q: "Why?", chosen: "So.", rejected: "No." },
        { q: "Half?", chosen: "Yes." },
      ],
    ],
    history: [{ columns: { prompt: "q", response: "a", history: "past", system: "rule" } }, history],
    broken: [{ formatting: "sharegpt" }, broken],
    table: [{}, 'instruction,input,output\nAdd,"1, 2",Three\nSay it,N/A,Fine\nNothing,,None\n', "csv"],
    no_input: [{}, [{ instruction: "Why?", output: "So." }]],
    wrong_tags: [{ formatting: "sharegpt", columns: { messages: "messages" } }, real("chat/gsm8k_messages.jsonl")],
    calls_as_sharegpt: [MESSAGES, stock],
    parts: [MESSAGES, real("chat/reasoning_parts_messages.jsonl")],
    bad_call: [TOOLS, [withCall("get_weather(Zürich)")]],
    no_parameters: [TOOLS, [{ ...chat("Hi", "Hello"), tools: '[{"name": "now"}]' }]],
    stray_image: [{ formatting: "sharegpt" }, [chat("What is <image>?", "A tag.")]],
    dates: [
      OPENAI,
      [
        {
          messages: [
            { role: "user", content: "Go" },
            {
              role: "assistant",
              content: "",
              tool_calls: [{ function: { name: "go", arguments: { on: "2024-01-02" } } }],
            },
          ],
        },
      ],
    ],
  };
}

const DATASETS = allDatasets();

/** The folder `data`, with the datasets that a config's `dataset` names. */
export function datasetFiles(names: string): Record<string, unknown> {
  const files: Record<string, unknown> = {};
  const info: Record<string, object> = {};
  for (const name of names.split(",").map((part) => part.trim())) {
    if (!DATASETS[name]) continue;
    const [entry, rows, extension = "jsonl"] = DATASETS[name];
    info[name] = { file_name: `${name}.${extension}`, ...entry };
    files[`data/${name}.${extension}`] = rows;
  }
  return { ...files, "data/dataset_info.json": info };
}
