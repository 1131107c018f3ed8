// Conversations to try a template on, for someone with no dataset open.
const question = { role: "user", content: "What is the weather in Oslo?" };
const city = { type: "string", description: "The city's name." };
const tool = {
  name: "get_weather",
  description: "Gets today's weather.",
  parameters: { type: "object", properties: { city }, required: ["city"] },
};

const rows = {
  "Sample conversation": {
    messages: [
      { role: "system", content: "You answer briefly." },
      { role: "user", content: "What is the capital of Norway?" },
      { role: "assistant", content: "Oslo." },
      { role: "user", content: "And of Sweden?" },
      { role: "assistant", content: "Stockholm." },
    ],
  },
  "Sample with reasoning": {
    messages: [
      { role: "user", content: "What is 17 × 3?" },
      { role: "assistant", reasoning_content: "10 × 3 is 30 and 7 × 3 is 21.", content: "51." },
      { role: "user", content: "And half of that?" },
      { role: "assistant", reasoning_content: "51 is odd, so half is not whole.", content: "25.5." },
    ],
  },
  "Sample with a tool call": {
    tools: [{ type: "function", function: tool }],
    messages: [
      question,
      {
        role: "assistant",
        content: "",
        tool_calls: [{ id: "call00001", type: "function", function: { name: tool.name, arguments: { city: "Oslo" } } }],
      },
      { role: "tool", tool_call_id: "call00001", name: tool.name, content: "Rain, 4 °C" },
      { role: "assistant", content: "It is raining, at 4 °C." },
    ],
  },
};

export const SAMPLE_ROWS = Object.entries(rows).map(([label, row]) => ({ label, json: JSON.stringify(row) }));
