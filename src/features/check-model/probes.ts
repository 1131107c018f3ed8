// The conversations on which every model is compared. Each ends where the model is to answer.
import type { Conversation } from "../../core/records/record";

export const ANSWER = "Silk takes dye best";

export interface Probe {
  name: string;
  conversation: Conversation;
  /** For what a model need not have been trained on: a word that shows whether training's prompt holds it. */
  sign?: string;
}

const user = (content: string): Conversation["messages"][number] => ({ role: "user", content });
const assistant = (content: string): Conversation["messages"][number] => ({ role: "assistant", content });
export const chatOf = (...messages: Conversation["messages"]): Conversation => ({ kind: "conversation", messages });

const CALL_ID = "call00001";
const TOOL = {
  type: "function",
  function: {
    name: "look_up_yarn",
    description: "Gives the stock of a yarn.",
    parameters: {
      type: "object",
      properties: { color: { type: "string", description: "The color of the yarn." } },
      required: ["color"],
    },
  },
};
const CALL = { id: CALL_ID, type: "function", function: { name: "look_up_yarn", arguments: { color: "red" } } };

export const ONE_TURN = chatOf(user("Which fibre takes dye best?"));

export const PROBES: Probe[] = [
  { name: "one turn", conversation: ONE_TURN },
  {
    name: "system message",
    conversation: chatOf({ role: "system", content: "Answer as a weaver would." }, ...ONE_TURN.messages),
  },
  {
    name: "several turns",
    conversation: chatOf(
      user("Name a fibre."),
      assistant("Wool."),
      user("And another?"),
      assistant("Flax."),
      ...ONE_TURN.messages,
    ),
  },
  {
    name: "numbers and code",
    conversation: chatOf(
      user(
        "I'll order 1234567 spools at $89.50; it's for HTTPServer.\n\ndef total(rows):\n    return sum(rows)  # \"all\"",
      ),
    ),
  },
  {
    name: "other scripts",
    conversation: chatOf(user("Café, Straße. Привет! 你好，世界。こんにちは。नमस्ते दुनिया. مرحبا بالعالم 😊")),
  },
  {
    name: "tools",
    sign: "look_up_yarn",
    conversation: {
      ...chatOf(
        user("Is there red yarn?"),
        { ...assistant(""), tool_calls: [CALL] },
        { role: "tool", tool_call_id: CALL_ID, name: "look_up_yarn", content: "12 spools" },
      ),
      tools: [TOOL],
    },
  },
  {
    name: "reasoning",
    sign: "Wool",
    conversation: chatOf(
      user("Name a fibre."),
      { ...assistant("Wool."), reasoning_content: "Sheep give one." },
      ...ONE_TURN.messages,
    ),
  },
];
