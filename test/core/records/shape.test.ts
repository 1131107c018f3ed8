import { describe, expect, it } from "vitest";
import { contentText, rowId } from "../../../src/core/records/content";
import { pathOfTurn } from "../../../src/core/records/place";
import { toRecord } from "../../../src/core/records/read";
import { toMessagesRow } from "../../../src/core/records/rewrite";
import { columnsOf, detectShape } from "../../../src/core/records/shape";
import { parseCell } from "../../../src/json/cell";
import { parseJson } from "../../../src/json/parse";
import { stringifyJson } from "../../../src/json/stringify";

const [S, U, A] = ["system", "user", "assistant"].map((role) => (content) => ({ role, content }));
const [human, gpt] = ["human", "gpt"].map((from) => (value) => ({ from, value }));
const chat = (messages, more) => ({ kind: "conversation", messages, ...more });
const pair = (prompt, chosen, rejected) => ({
  kind: "preference",
  chosen: chat([...prompt, A(chosen)], { numPromptMessages: prompt.length }),
  rejected: chat([...prompt, A(rejected)], { numPromptMessages: prompt.length }),
});
const completion = (prompt, completion) => ({ kind: "completion", prompt, completion });
const read = (row, map) => toRecord(row, structuredClone(detectShape([row], map)));
const exchange = [U("q"), A("a")];
const call = { type: "function", function: { name: "f", arguments: { x: 1 } } };

describe("each shape is detected and read", () => {
  it.each([
    ["messages", { messages: exchange, prompt: "q" }, chat(exchange)],
    ["messages", { conversation: exchange }, chat(exchange)],
    ["messages", exchange, chat(exchange)],
    ["messages", { messages: exchange, label: 1 }, chat(exchange)],
    [
      "messages",
      { messages: exchange, tools: '[{"name": "f"}]', chat_template_kwargs: { a: 1 } },
      chat(exchange, { tools: [{ name: "f" }], variables: { a: 1 } }),
    ],
    ["sharegpt", { conversations: [human("q"), gpt("a")], system: "s", tools: "[]" }, chat([S("s"), ...exchange])],
    [
      "sharegpt",
      {
        conversations: [
          human("q"),
          { from: "function_call", value: JSON.stringify(call.function) },
          { from: "observation", value: "r" },
        ],
        tools: '[{"name": "f"}]',
      },
      chat([U("q"), { ...A(""), tool_calls: [call] }, { role: "tool", content: "r" }], {
        tools: [{ type: "function", function: { name: "f" } }],
      }),
    ],
    ["alpaca", { instruction: "q", input: "", output: "a", text: "all" }, chat(exchange)],
    ["alpaca", { instruction: "q", input: NaN, output: "a" }, chat(exchange)],
    [
      "alpaca",
      { instruction: "q", input: "i", output: "a", history: [["h", "g"]] },
      chat([U("h"), A("g"), U("q\ni"), A("a")]),
    ],
    ["alpaca", { instruction: "q", context: "c", response: "a" }, chat([U("q\nc"), A("a")])],
    ["user_assistant", { user: "q", assistant: "a" }, chat(exchange)],
    ["prompt_completion", { prompt: '[{"a": 1}]', completion: "a" }, completion('[{"a": 1}]', "a")],
    ["chat_prompt_completion", { prompt: [U("q")], completion: [A("a")] }, chat(exchange, { numPromptMessages: 1 })],
    ["text", { text: "t", label: true }, { kind: "text", text: "t" }],
    ["text", "t", { kind: "text", text: "t" }],
    [
      "preference",
      { prompt: "p", chosen: "a", rejected: "b", margin: 0.5 },
      { kind: "preference", chosen: completion("p", "a"), rejected: completion("p", "b"), margin: 0.5 },
    ],
    [
      "preference",
      { chosen: "It is blue", rejected: "It is green" },
      { kind: "preference", chosen: completion("It is", " blue"), rejected: completion("It is", " green") },
    ],
    ["preference", { prompt: [U("q")], chosen: [A("a")], rejected: [A("b")] }, pair([U("q")], "a", "b")],
    ["preference", { prompt: "q", chosen: exchange, rejected: [U("q"), A("b")] }, pair([U("q")], "a", "b")],
    [
      "preference",
      { prompt: [S("s"), U("q")], chosen: exchange, rejected: [U("q"), A("b")] },
      pair([S("s"), U("q")], "a", "b"),
    ],
    ["preference", { system: "s", question: "q", chosen: "a", rejected: "b" }, pair([S("s"), U("q")], "a", "b")],
    ["preference", { instruction: "q", input: "i", chosen: "a", rejected: "b" }, pair([U("q\ni")], "a", "b")],
    [
      "openai_preference",
      { input: { messages: [U("q")] }, preferred_output: [A("a")], non_preferred_output: [A("b")] },
      pair([U("q")], "a", "b"),
    ],
    [
      "sharegpt_preference",
      { conversations: [human("q")], chosen: gpt("a"), rejected: gpt("b") },
      pair([U("q")], "a", "b"),
    ],
    [
      "transcript_preference",
      { chosen: "\n\nHuman: q\n\nAssistant: a", rejected: "\n\nHuman: q\n\nAssistant:" },
      pair([U("q")], "a", ""),
    ],
    [
      "unpaired_preference",
      { messages: exchange, label: false },
      { kind: "unpaired", label: false, example: chat(exchange, { numPromptMessages: 1 }) },
    ],
    [
      "unpaired_preference",
      { prompt: "p", completion: "c", label: "True" },
      { kind: "unpaired", label: true, example: completion("p", "c") },
    ],
    [
      "tokenized",
      { input_ids: [1, 2], labels: [-100, 2], text: "t" },
      { kind: "tokenized", inputIds: [1, 2], labels: [-100, 2] },
    ],
    ["tokenized", { input_ids: [1, 2], labels: 1 }, { kind: "tokenized", inputIds: [1, 2] }],
  ])("%s: %j", (name, row, record) => {
    expect(detectShape([row]).name).toBe(name);
    expect(read(row)).toEqual({ record, mends: [] });
  });
});

it("passes a clean row's own messages through", () => {
  const messages = [U("q"), A("a")];
  expect(read({ messages }).record.messages).toBe(messages);
  const callOnly = { role: "assistant", tool_calls: [call] };
  expect(read({ messages: [U("q"), callOnly] }).record.messages[1]).toBe(callOnly);
});

it("follows the majority of the sample, and not its first row", () => {
  expect(detectShape([{ text: "t" }, 7, { messages: exchange }, { messages: exchange }]).name).toBe("messages");
});

it("reads an optional column that first appears after the sample", () => {
  const shape = detectShape([{ instruction: "q", output: "a" }]);
  expect(toRecord({ instruction: "q", input: "i", output: "a" }, shape).record.messages[0].content).toBe("q\ni");
  expect(columnsOf(shape)).toEqual(expect.arrayContaining(["instruction", "input", "output"]));
});

it.each([
  [{ Messages: [{ Role: "User", Content: "q" }, A("a")] }, /"Messages".*"Role".*"User"/],
  [{ messages: JSON.stringify(exchange) }, /read as a list/],
  [{ messages: "[{'role': 'user', 'content': 'q'}\n {'role': 'assistant', 'content': 'a'}]" }, /read as a list/],
  [{ messages: [U([{ type: "text", value: "q" }]), A("a")] }, /Parts/],
])("reads %j as the clean row, and says what it mended", (row, mend) => {
  const { record, mends } = read(row);
  expect(record).toEqual(chat(exchange));
  expect(mends.join(" ")).toMatch(mend);
});

it("reads reasoning and calls out of parts that have a type and a value", () => {
  const parts = [
    { type: "reasoning", value: "r" },
    { type: "tool_call", value: JSON.stringify(call.function) },
  ];
  expect(read({ messages: [U("q"), A(parts)] }).record.messages[1]).toEqual({
    ...A(""),
    reasoning_content: "r",
    tool_calls: [call],
  });
});

it.each([
  [{ prompt: "a", completion: "four" }, { prompt: "b", completion: 4 }, "completion"],
  [{ messages: exchange }, { messages: [U("q"), A(4)] }, "messages[1].content"],
  [{ messages: exchange }, { messages: [{ content: "q" }] }, "messages[0].role"],
  [{ messages: exchange }, { messages: [] }, "messages"],
  [{ messages: exchange }, { text: "t" }, "messages"],
  [{ messages: exchange }, { messages: exchange, tools: "none" }, "tools"],
  [{ messages: exchange }, 7, undefined],
  [{ input_ids: [1] }, { input_ids: [1, 2.5] }, "input_ids[1]"],
  [{ input_ids: [1] }, { input_ids: [1], labels: [1, 2] }, "labels"],
])("beside %j, reports %j at %s", (good, bad, path) => {
  const outcome = toRecord(bad, detectShape([good, bad]));
  expect([outcome.problem.code, outcome.path]).toEqual(["invalid-row", path]);
});

describe("--map", () => {
  it("names columns, whatever their case, and paths into them", () => {
    expect(read({ Q: "q", "the answer": "a" }, { user: "q", assistant: "the answer" }).record).toEqual(chat(exchange));
    expect(read({ q: "p", a: { t: ["c"] } }, { prompt: "q", completion: "a.t[0]" }).record).toEqual(
      completion("p", "c"),
    );
    expect(read({ p: [{ c: "a" }, { c: "b" }] }, { text: "p[].c" }).record.text).toBe("a\n\nb");
    const turns = [
      { who: "Human", said: "q" },
      { who: "bot", said: "a" },
    ];
    expect(read({ turns }, { messages: "turns", role: "who", content: "said" }).record).toEqual(chat(exchange));
  });

  it("beats a shape that the row would have without it", () => {
    expect(read({ prompt: "p", chosen: "a", rejected: "b" }, { completion: "chosen" }).record).toEqual(
      completion("p", "a"),
    );
  });

  it.each([
    [undefined, "unknown-shape", /"question", "answer"/],
    [{ assistant: "answer" }, "unknown-shape", /only assistant mapped/],
    [{ question: "prompt" }, "bad-map", /no field "question"/],
    [{ text: "constructor" }, "bad-map", /no column "constructor"/],
  ])("refuses %j with the cause", (map, code, message) => {
    expect(() => detectShape([{ question: "q", answer: "a" }], map)).toThrow(
      expect.objectContaining({ problem: expect.objectContaining({ code, message: expect.stringMatching(message) }) }),
    );
  });
});

it("reads Python's literals as ast.literal_eval does, and NumPy's arrays", () => {
  expect(
    parseCell(String.raw`[{'a': "it's", 'b': None, 'c': (1, -2.5,), 'd': 'x\n\xe9\U0001f600\\n\d', 'e': True}]`),
  ).toEqual([{ a: "it's", b: null, c: [1, -2.5], d: "x\né😀\\n\\d", e: true }]);
  expect(parseCell("[{'a': array(['x', 'y'], dtype=object)}\n {'a': []}]")).toEqual([{ a: ["x", "y"] }, { a: [] }]);
  for (const text of ["[citation needed]", "['open", "plain", "[1, 2"]) expect(parseCell(text)).toBeUndefined();
});

it("gives a turn's text and a row's id", () => {
  expect(contentText(U([{ type: "text", text: "a" }, { type: "image" }, { type: "text", text: "b" }]))).toBe("ab");
  expect(contentText(A(null))).toBe("");
  expect([rowId({ id: 0 }), rowId({ id: null }), rowId("t")]).toEqual([0, undefined, undefined]);
});

it.each([
  [{ conversations: [human("q"), gpt("a")], system: "s" }, 1, undefined, "conversations[0].value"],
  [{ conversations: [human("q"), gpt("a")], system: "s" }, 2, undefined, "system"],
  [{ instruction: "q", output: "a", history: [["h", "g"]] }, 2, undefined, "history[0][1]"],
  [{ conversations: [human("q")], chosen: gpt("a"), rejected: gpt("b") }, 0, "rejected", "rejected.value"],
  [{ prompt: [U("q")], chosen: [A("a")], rejected: [A("b")] }, 1, "chosen", "prompt[0].content"],
])("finds in %j the turn %i from the end", (row, fromEnd, side, path) => {
  expect(pathOfTurn(row, detectShape([row]), fromEnd, "content", side)).toBe(path);
});

describe("a row as messages", () => {
  const convert = (text, options) => {
    const row = parseJson(text);
    const shape = detectShape([row]);
    return stringifyJson(toMessagesRow(row, toRecord(row, shape).record, shape, options));
  };

  it("keeps the other fields exactly, and in their order", () => {
    expect(convert('{"id":12345678901234567890,"instruction":"q","input":"","output":"a","2":1.0}')).toBe(
      `{"id":12345678901234567890,"messages":${JSON.stringify(exchange)},"2":1.0}`,
    );
  });

  it("writes a pair with its prompt once", () => {
    const row = { prompt: "q", chosen: exchange, rejected: [U("q"), A("b")] };
    expect(JSON.parse(convert(JSON.stringify(row)))).toEqual({
      prompt: [U("q")],
      chosen: [A("a")],
      rejected: [A("b")],
    });
  });

  it("parses tool arguments and folds the system turn on request", () => {
    const withArguments = (given) => ({
      role: "assistant",
      tool_calls: [{ function: { name: "f", arguments: given } }],
    });
    const text = JSON.stringify({ messages: [S("s"), U("q"), withArguments('{"x": 1}'), withArguments("{oops")] });
    expect(JSON.parse(convert(text, { parseToolArguments: true, foldSystem: true })).messages).toEqual([
      U("s\n\nq"),
      withArguments({ x: 1 }),
      withArguments("{oops"),
    ]);
    expect(convert(text)).toBe(text);
  });
});
