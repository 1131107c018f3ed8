// Rows as JSON text, since JavaScript's own values would lose `20.0` and the order of keys.
const user = (content) => ({ role: "user", content });
const assistant = (content, more) => ({ role: "assistant", content, ...more });
const system = { role: "system", content: "Be brief." };
const call = (id, given) => ({ id, type: "function", function: { name: "get_weather", arguments: given } });
const result = (id, content) => ({ role: "tool", tool_call_id: id, name: "get_weather", content });
const properties = {
  city: { type: "string", description: "The city's <name>" },
  unit: { type: "string", enum: ["c", "f"], description: "A unit", default: "c" },
  days: { type: "array", items: { type: "integer" }, description: "Which days" },
  scale: { type: "number", description: "A factor", minimum: "=0.0" },
};
const tools = [
  {
    type: "function",
    function: {
      name: "get_weather",
      description: "Gets the weather.",
      parameters: { type: "object", properties, required: ["city"] },
    },
  },
];
const ask = user("Weather in Oslo?");
const calling = (given, content = "") => [
  ask,
  assistant(content, { tool_calls: [call("abcdefghi", given)] }),
  result("abcdefghi", "Rain, 4 degrees"),
  assistant("Take a coat."),
];
const twoTurns = [
  user("First question"),
  assistant("First answer."),
  user("Second question"),
  assistant("Second answer."),
];
const thinking = (key) => twoTurns.map((turn, index) => (index % 2 ? { ...turn, [key]: `Thought ${index}` } : turn));
const parts = (text) => [{ type: "text", text }];

const rows = {
  plain: { messages: twoTurns.slice(0, 2) },
  system: { messages: [system, ...twoTurns.slice(0, 2)] },
  "multi-turn": { messages: [system, ...twoTurns] },
  "non-Latin": { messages: [user("你好，مرحبا 😀"), assistant("Привет! नमस्ते 好")] },
  "white space": { messages: [user("\ufeff a\x85"), assistant("\n\n b \x1f\u00a0\n")] },
  "empty answer": { messages: [user("Anyone?"), assistant("")] },
  prompt: { messages: twoTurns.slice(0, 3), generation_prompt: true },
  "prompt after an answer": { messages: twoTurns, generation_prompt: true },
  "thinking off": {
    messages: twoTurns.slice(0, 3),
    generation_prompt: true,
    chat_template_kwargs: { enable_thinking: false },
  },
  "think tags": {
    messages: twoTurns.map((turn, index) =>
      index % 2 ? assistant(`<think>\nThought ${index}\n</think>\n\n${turn.content}`) : turn,
    ),
  },
  reasoning_content: { messages: thinking("reasoning_content") },
  thinking: { messages: thinking("thinking") },
  "tool call": { messages: calling({ city: "Oslo" }), tools },
  "tool call with text": { messages: [system, ...calling({ city: "Oslo" }, "Let me look.")], tools },
  "tool call with null content": { messages: calling({ city: "Oslo" }, null), tools },
  "tool call with a string": { messages: calling('{"city": "Oslo"}'), tools },
  "tool call with numbers": {
    messages: calling({ b: "=20.0", "=1": "=1e-7", big: "=12345678901234567890", list: [true, null, "é"] }),
    tools,
  },
  "two tool calls": {
    messages: [
      ask,
      assistant("", { tool_calls: [call("abcdefghi", { city: "Oslo" }), call("jklmnopqr", { city: "Bergen" })] }),
      result("abcdefghi", "Rain, 4 degrees"),
      result("jklmnopqr", "Hail, 2 degrees"),
      assistant("Take a coat."),
    ],
    tools,
  },
  "tools unused": { messages: twoTurns, tools },
  documents: { messages: twoTurns, documents: [{ title: "Atlas", text: "Oslo is in Norway." }] },
  "content parts": { messages: [user(parts("First question")), assistant(parts("First answer."))] },
  image: { messages: [user([{ type: "image" }, ...parts("What is it?")]), assistant("A cat.")] },
  "two users": { messages: [user("One"), user("Two"), assistant("Both.")] },
  "answer first": { messages: [assistant("Welcome."), ...twoTurns.slice(0, 2)] },
  "late system": { messages: [...twoTurns.slice(0, 2), system, ...twoTurns.slice(2)] },
};

/** `"=1":` stands for the key "1", and `"=20.0"` for that number. */
export const conversations = Object.entries(rows).map(([name, row]) => ({
  name,
  json: JSON.stringify(row)
    .replace(/"=(\d+)":/g, '"$1":')
    .replace(/"=([\d.e-]+)"/g, "$1"),
}));
