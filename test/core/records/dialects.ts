// One exchange with two calls at once, as each provider writes it.
export const [S, U, A] = ["system", "user", "assistant"].map((role) => (content, more?) => ({
  role,
  content,
  ...more,
}));

const name = "weather";
const parameters = { type: "object", properties: { city: { type: "string" } } };
const declaration = { name, description: "Gets it.", parameters };
const calls = [
  { id: "t1", city: "Oslo", result: "8C" },
  { id: "t2", city: "Lima", result: "21C" },
];

export const tools = [{ type: "function", function: declaration }];
export const messages = [
  S("Be brief."),
  U("Weather?"),
  A("Looking.", {
    reasoning_content: "Ask twice.",
    tool_calls: calls.map(({ id, city }) => ({ id, type: "function", function: { name, arguments: { city } } })),
  }),
  ...calls.map(({ id, result }) => ({ role: "tool", content: result, tool_call_id: id })),
  A("Cold and warm."),
];

const text = (value) => ({ text: value });
export const DIALECT_ROWS = {
  anthropic: {
    system: [{ type: "text", text: "Be brief." }],
    tools: [{ name, description: "Gets it.", input_schema: parameters }],
    messages: [
      U("Weather?"),
      A([
        { type: "thinking", thinking: "Ask twice.", signature: "s" },
        { type: "text", text: "Looking." },
        ...calls.map(({ id, city }) => ({ type: "tool_use", id, name, input: { city } })),
      ]),
      U(calls.toReversed().map(({ id, result }) => ({ type: "tool_result", tool_use_id: id, content: result }))),
      A([{ type: "text", text: "Cold and warm." }]),
    ],
  },
  openai_responses: {
    instructions: "Be brief.",
    tools: [{ type: "function", ...declaration }],
    input: [
      U([{ type: "input_text", text: "Weather?" }]),
      { type: "reasoning", summary: [{ type: "summary_text", text: "Ask twice." }] },
      { type: "message", id: "m1", ...A([{ type: "output_text", text: "Looking." }]) },
      ...calls.map(({ id, city }) => ({ type: "function_call", call_id: id, name, arguments: `{"city":"${city}"}` })),
      ...calls.map(({ id, result }) => ({ type: "function_call_output", call_id: id, output: result })),
    ],
    output: [{ type: "message", ...A([{ type: "output_text", text: "Cold and warm." }]) }],
  },
  gemini: {
    systemInstruction: { parts: [text("Be brief.")] },
    tools: [{ functionDeclarations: [{ ...declaration, parameters: { ...parameters, type: "OBJECT" } }] }],
    contents: [
      { role: "user", parts: [text("Weather?")] },
      {
        role: "model",
        parts: [
          { text: "Ask twice.", thought: true },
          text("Looking."),
          ...calls.map(({ id, city }) => ({ functionCall: { id, name, args: { city } } })),
        ],
      },
      { role: "user", parts: calls.map(({ id, result }) => ({ functionResponse: { id, response: result } })) },
      { role: "model", parts: [text("Cold and warm.")] },
    ],
  },
  bedrock: {
    system: [text("Be brief.")],
    toolConfig: { tools: [{ toolSpec: { name, description: "Gets it.", inputSchema: { json: parameters } } }] },
    messages: [
      U([text("Weather?")]),
      A([
        { reasoningContent: { reasoningText: text("Ask twice.") } },
        text("Looking."),
        ...calls.map(({ id, city }) => ({ toolUse: { toolUseId: id, name, input: { city } } })),
      ]),
      U(calls.map(({ id, result }) => ({ toolResult: { toolUseId: id, content: [text(result)] } }))),
      A([text("Cold and warm.")]),
    ],
  },
  swift: {
    tools: JSON.stringify(tools),
    messages: [
      S("Be brief."),
      U("Weather?"),
      A("Looking.", { reasoning_content: "Ask twice." }),
      ...calls.map(({ id, city }) => ({
        role: "tool_call",
        content: JSON.stringify({ id, name, arguments: { city } }),
      })),
      ...calls.map(({ id, result }) => ({ role: "tool_response", content: result, tool_call_id: id })),
      A("Cold and warm."),
    ],
  },
};
