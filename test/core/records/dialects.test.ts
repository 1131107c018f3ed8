import { describe, expect, it } from "vitest";
import { pathOfTurn } from "../../../src/core/records/place";
import { toRecord } from "../../../src/core/records/read";
import { toMessagesRow } from "../../../src/core/records/rewrite";
import { columnsOf, detectShape } from "../../../src/core/records/shape";
import { suggestMapping } from "../../../src/core/records/suggest";
import { A, DIALECT_ROWS, messages, S, tools, U } from "./dialects";

const read = (row, map?) => toRecord(row, detectShape([row], map));
const sides = ({ record }) => [record.chosen.messages, record.rejected.messages];

describe.each(Object.entries(DIALECT_ROWS))("a row of %s", (name, row) => {
  const shape = detectShape([row]);
  const expected = { record: { kind: "conversation", messages, tools }, mends: [] };

  it("keeps its calls, results, reasoning and tools", () => {
    expect([shape.name, read(row)]).toEqual([name, expected]);
    expect(columnsOf(shape)).toEqual(expect.arrayContaining(Object.keys(row)));
  });

  it("is written as messages, with its other columns", () => {
    const own = { id: 7, ...row };
    expect(toMessagesRow(own, read(own).record, shape)).toEqual({ id: 7, messages, tools });
  });

  it("reads the same from a table, where each object has the keys of its neighbours as null", () => {
    const filled = (value) => {
      if (typeof value !== "object") return value;
      if (!Array.isArray(value)) return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, filled(v)]));
      const nulls = value.flatMap((item) => (typeof item === "object" ? Object.keys(item).map((k) => [k, null]) : []));
      return value.map((item) => (typeof item === "object" ? { ...Object.fromEntries(nulls), ...filled(item) } : item));
    };
    expect(read(filled(row))).toMatchObject(expected);
  });
});

it.each([
  ["anthropic", "messages[1].content[3]"],
  ["openai_responses", "input[4]"],
  ["gemini", "contents[1].parts[3].functionCall"],
  ["bedrock", "messages[1].content[3].toolUse"],
  ["swift", "messages[4].content"],
])("finds the second call of %s at %s", (name, path) => {
  expect(pathOfTurn(DIALECT_ROWS[name], detectShape([DIALECT_ROWS[name]]), 3, "tool_calls[1]")).toBe(path);
});

it.each([
  [{ conversation: [{ human: "q", assistant: "a" }] }, [U("q"), A("a")]],
  [{ system: "s", query: "q", response: "a", history: [["h", "g"]] }, [S("s"), U("h"), A("g"), U("q"), A("a")]],
  [{ query: [S("s"), U("q")], response: [A("a")] }, [S("s"), U("q"), A("a")]],
  [{ responses_create_params: { input: [U("q")] }, response: { output: [A("a")] } }, [U("q"), A("a")]],
  [
    { messages: [U("q"), { role: "tool", tool_call_id: "t", content: [{ type: "tool_result", tool_result: "r" }] }] },
    [U("q"), { role: "tool", tool_call_id: "t", content: "r" }],
  ],
])("reads %j", (row, turns) => expect(read(row).record.messages).toEqual(turns));

it.each([
  { messages: [U("q"), A("a")], rejected_response: "b" },
  { messages: [U("q"), A("a")], rejected_messages: [U("q"), A("b")] },
  { chosen_messages: [U("q"), A("a")], rejected_messages: [U("q"), A("b")] },
  { query: "q", response: "a", rejected_response: "b" },
  {
    contents: [{ role: "user", parts: [{ text: "q" }] }],
    completions: ["b", "a"].map((text, score) => ({ score, completion: { role: "model", parts: [{ text }] } })),
  },
  {
    messages: [
      U([{ text: "q" }]),
      {
        role: "assistant",
        candidates: [
          { content: [{ text: "b" }], preferenceLabel: "non-preferred" },
          { content: [{ text: "a" }], preferenceLabel: "preferred" },
        ],
      },
    ],
  },
])("reads the pair %j", (row) => expect(sides(read(row))).toEqual(["a", "b"].map((text) => [U("q"), A(text)])));

it.each([
  [{ data_source: "x", prompt: [U("q")], reward_model: { ground_truth: "4" } }, undefined],
  [{ prompt: [U("q")] }, undefined],
  [{ messages: [U("q")], solution: "4" }, undefined],
  [{ messages: [U("q")] }, { prompt: "messages" }],
  [{ question: "q", answer: "4" }, { prompt: "question" }],
])("reads %j as a prompt for RL", (row, map) => {
  expect(read(row, map).record).toMatchObject({ messages: [U("q")], isPromptOnly: true });
});

it("does not take the root of a tree of replies for a prompt", () => {
  const row = { message_tree_id: "t", prompt: { role: "prompter", text: "q", replies: [] } };
  expect(() => detectShape([row])).toThrow(/OASST trees/);
});

describe("a tokenized row", () => {
  const ids = [17, 10, 18, 30];

  it.each([
    [{ assistant_masks: [0, 0, 1, 1] }, [-100, -100, 18, 30]],
    [{ completion_mask: [0, 1, 1, 1], assistant_masks: [0, 0, 1, 1] }, [-100, -100, 18, 30]],
    [{ loss_mask: [0, 1, 0, 1] }, [-100, 10, -100, 30]],
    [{ response_mask: [0, 1] }, [-100, -100, -100, 30]],
    [{ labels: [-100, 10, 18, 30], loss_scale: [1, 1, 0, 1] }, [-100, 10, -100, 30]],
    [{ shift_labels: [-100, 18, 30, -100] }, [-100, -100, 18, 30]],
  ])("follows %j", (columns, labels) => {
    expect(read({ input_ids: ids, ...columns }).record).toEqual({ kind: "tokenized", inputIds: ids, labels });
  });

  it("leaves out its padding", () => {
    expect(read({ input_ids: [0, ...ids, 0], attention_mask: [0, 1, 1, 1, 1, 0] }).record.inputIds).toEqual(ids);
  });

  it.each([
    { loss_weights: [0, 0.5, 1, 1] },
    { attention_mask: [1, 0, 1, 1] },
    { position_ids: [0, 1, 0, 1] },
    { seq_lengths: [2, 2] },
  ])("says that it cannot follow %j", (columns) => {
    const { unfollowed } = read({ input_ids: ids, ...columns }).record;
    expect(unfollowed).toMatchObject([{ place: { path: Object.keys(columns)[0] } }]);
  });
});

it.each([
  [
    { sample_id: "a1b2c3", question: "Why?", answer: "So." },
    { user: "question", assistant: "answer" },
  ],
  [
    { problem: "1+1?", solution: "Add them: 2.", answer: "2" },
    { user: "problem", assistant: "solution" },
  ],
  [
    { context: "A text.", question: "Why?", answer: "So." },
    { instruction: "question", input: "context", output: "answer" },
  ],
  [
    { query: "Why?", good_answer: "So.", bad_answer: "No." },
    { prompt: "query", chosen: "good_answer", rejected: "bad_answer" },
  ],
  [{ dialog: [{ speaker: "user", utterance: "Hi" }] }, { messages: "dialog", role: "speaker", content: "utterance" }],
  [{ title: "T", body: "A long enough body." }, { text: "body" }],
  [{ response: "A text." }, { text: "response" }],
  [{ question: "Why?", choices: ["a", "b"], answer: "B" }, undefined],
  [{ question: "Why?", answer: 4 }, undefined],
  [{ left: "One.", right: "Two." }, undefined],
])("suggests for %j the mapping %j, which can be read", (row, mapping) => {
  expect(suggestMapping([row])).toEqual(mapping);
  if (mapping) expect(read(row, mapping)).toHaveProperty("record");
});
