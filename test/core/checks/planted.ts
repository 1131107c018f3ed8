// Rows of every shape with a word of its own in each place that can hold content.
import { expect } from "vitest";
import { SHAPE_LABELS } from "../../../src/contracts/shapes";
import { pathOfSteps, stringsAt } from "../../../src/core/checks/edits";
import { detectShape } from "../../../src/core/records/shape";
import { A, checksWith, S, T, U } from "./support";

const WORD = /qw\d+wq/g;

function rowsOf(seed) {
  let [state, count] = [seed * 7919 + 1, 0];
  const coin = () => {
    state = (state * 48271) % 2147483647;
    return state % 1000 < 500;
  };
  const w = () => `qw${count++}wq`;
  const maybe = (...items) => (coin() ? items : []);
  const some = (fields) => (coin() ? fields : {});
  const id = (index) => `call0000${index}`;
  const schema = () => ({
    type: "object",
    properties: { city: { type: "string", description: w() } },
    required: ["city"],
  });
  const tool = () => ({ name: w(), description: w(), parameters: schema() });
  const tools = () => [{ type: "function", function: tool() }, ...maybe({ type: "function", function: tool() })];
  const args = () => ({ city: w() });
  const text = () => ({ type: "text", text: w() });
  const reasoning = () => some({ [coin() ? "reasoning_content" : "thinking"]: w() });
  const answer = () => (coin() ? A(w(), reasoning()) : A(`<think>${w()}</think>${w()}`));
  const question = () => U(coin() ? w() : [text(), text()]);
  const callsAndResults = () => {
    const ids = [id(1), ...maybe(id(2))];
    const calls = ids.map((id) => ({ id, type: "function", function: { name: w(), arguments: args() } }));
    return [
      A(coin() ? w() : "", { ...reasoning(), tool_calls: calls }),
      ...ids.map((id) => T(w(), { tool_call_id: id })),
    ];
  };
  const prompt = () => [...maybe(S(w())), ...maybe(question(), answer()), question()];
  const chat = () => [...prompt(), ...(coin() ? callsAndResults() : []), answer()];
  const share = (from, value = w()) => ({ from, value });
  const parts = (role, ...items) => ({ role, parts: items.length > 0 ? items : [{ text: w() }] });
  const blocks = (role, ...items) => ({ role, content: items.length > 0 ? items : [{ text: w() }] });
  const [shared, called, transcript] = [prompt(), w(), `\n\nHuman: ${w()}\n\nAssistant: `];
  return {
    messages: {
      messages: chat(),
      ...some({ tools: tools() }),
      ...some({ system: w() }),
      ...some({ documents: [{ title: w(), text: w() }] }),
    },
    sharegpt: {
      conversations: [
        share("human"),
        ...maybe(share("function_call", JSON.stringify({ name: w(), arguments: args() })), share("observation")),
        share("gpt"),
      ],
      ...some({ system: w() }),
      ...some({ tools: JSON.stringify([tool()]) }),
    },
    alpaca: { instruction: w(), input: w(), output: w(), ...some({ system: w() }), ...some({ history: [[w(), w()]] }) },
    user_assistant: { query: w(), response: w(), ...some({ system: w() }), ...some({ history: [[w(), w()]] }) },
    prompt_completion: { prompt: w(), completion: w(), ...some({ system: w() }), ...some({ tools: tools() }) },
    chat_prompt_completion: { prompt: prompt(), completion: [answer()], ...some({ tools: tools() }) },
    text: { text: w() },
    preference: coin()
      ? { prompt: prompt(), chosen: [answer()], rejected: [answer()], ...some({ system: w() }) }
      : { chosen: [...shared, answer()], rejected: [...shared, answer()] },
    openai_preference: {
      input: { messages: prompt(), ...some({ tools: tools() }) },
      preferred_output: [answer()],
      non_preferred_output: [answer()],
    },
    sharegpt_preference: {
      conversations: [...maybe(share("system")), share("human")],
      chosen: share("gpt"),
      rejected: share("gpt"),
    },
    transcript_preference: { chosen: transcript + w(), rejected: transcript + w() },
    unpaired_preference: { prompt: prompt(), completion: [answer()], label: coin() },
    anthropic: {
      ...some({ system: coin() ? w() : [text(), text()] }),
      ...some({ tools: [{ name: w(), description: w(), input_schema: schema() }] }),
      messages: [
        U([text()]),
        A([
          ...maybe({ type: "thinking", thinking: w(), signature: "s" }),
          ...maybe(text()),
          { type: "tool_use", id: id(1), name: w(), input: args() },
        ]),
        U([{ type: "tool_result", tool_use_id: id(1), content: coin() ? w() : [text()] }, ...maybe(text())]),
        A([...maybe({ type: "thinking", thinking: w(), signature: "s" }), text(), ...maybe(text())]),
      ],
    },
    openai_responses: {
      ...some({ instructions: w() }),
      ...some({ tools: [{ type: "function", ...tool() }] }),
      input: [
        U([{ type: "input_text", text: w() }]),
        ...maybe(
          { type: "reasoning", summary: [{ type: "summary_text", text: w() }] },
          { type: "function_call", call_id: id(1), name: w(), arguments: JSON.stringify(args()) },
          { type: "function_call_output", call_id: id(1), output: w() },
        ),
      ],
      output: [
        ...maybe({ type: "reasoning", summary: [{ type: "summary_text", text: w() }] }),
        { type: "message", role: "assistant", content: [{ type: "output_text", text: w() }] },
      ],
    },
    gemini: {
      ...some({ systemInstruction: { parts: [{ text: w() }] } }),
      ...some({ tools: [{ functionDeclarations: [tool()] }] }),
      contents: [
        parts("user"),
        ...maybe(
          parts("model", { functionCall: { name: called, args: args() } }),
          parts("user", { functionResponse: { name: called, response: { result: w() } } }),
        ),
        parts("model", ...maybe({ text: w(), thought: true }), { text: w() }),
      ],
    },
    bedrock: {
      system: [{ text: w() }],
      ...some({
        toolConfig: { tools: [{ toolSpec: { name: w(), description: w(), inputSchema: { json: schema() } } }] },
      }),
      messages: [
        blocks("user"),
        ...maybe(
          blocks("assistant", { toolUse: { toolUseId: id(1), name: w(), input: args() } }),
          blocks("user", { toolResult: { toolUseId: id(1), content: [{ text: w() }] } }),
        ),
        blocks("assistant", ...maybe({ reasoningContent: { reasoningText: { text: w() } } }), { text: w() }),
      ],
    },
    swift: coin()
      ? {
          ...some({ system: w() }),
          conversation: [
            { human: w(), assistant: w() },
            { human: w(), assistant: w() },
          ],
        }
      : {
          messages: [
            U(w()),
            { role: "tool_call", content: JSON.stringify({ name: w(), arguments: args() }) },
            { role: "tool_response", content: w() },
            A(w()),
          ],
        },
    swift_preference: { messages: [...maybe(S(w())), U(w()), A(w())], rejected_response: w() },
    gemini_preference: {
      ...some({ systemInstruction: { parts: [{ text: w() }] } }),
      contents: [parts("user")],
      completions: [1, 0].map((score) => ({ score, completion: parts("model") })),
    },
    bedrock_preference: {
      ...some({ system: [{ text: w() }] }),
      messages: [
        blocks("user"),
        {
          role: "assistant",
          candidates: ["preferred", "non-preferred"].map((preferenceLabel) => ({
            content: [{ text: w() }],
            preferenceLabel,
          })),
        },
      ],
    },
    prompt_only: { prompt: prompt(), reward_model: { ground_truth: "4" }, ...some({ tools: tools() }) },
  };
}

const isWithin = (path, named) => path.startsWith(named) && /^(?:$|[.[])/.test(path.slice(named.length));

/** Each word of each row is in the text, or a finding names its place; and no row that loses nothing has a finding. */
export async function expectNothingVanishes(source, numSeeds) {
  const checks = await checksWith({ source, codes: ["content-dropped", "template-error"] });
  const faults = [];
  let [numRows, numRendered] = [0, 0];
  for (let seed = 0; seed < numSeeds; seed++) {
    const rows = rowsOf(seed);
    expect(Object.keys(SHAPE_LABELS).filter((shape) => !rows[shape])).toEqual(["tokenized"]);
    for (const [shape, row] of Object.entries(rows)) {
      expect(detectShape([row]).name).toBe(shape);
      const [findings, sides] = [checks.findings([row]), checks.sides(row)];
      numRows++;
      if (!sides) {
        expect(findings.map(({ code }) => code)).toContain("template-error");
        continue;
      }
      numRendered++;
      const named = findings.flatMap(({ paths = [] }) => paths);
      const places = stringsAt({ steps: [], value: row }).flatMap(({ steps, value }) =>
        (value.match(WORD) ?? []).map((word) => ({ word, path: pathOfSteps(steps) })),
      );
      const missing = places.filter(({ word }) => !sides.some(({ text }) => text.includes(word)));
      const isNamed = (word) =>
        places.some((one) => one.word === word && named.some((path) => isWithin(one.path, path)));
      for (const { word, path } of missing)
        if (!isNamed(word)) faults.push(`${seed} ${shape}: ${path} vanishes; named: ${named}`);
      for (const path of named)
        if (!missing.some((one) => isWithin(one.path, path))) faults.push(`${seed} ${shape}: ${path} is not lost`);
    }
  }
  expect(faults).toEqual([]);
  expect(numRendered).toBeGreaterThan(numRows / 4);
}
