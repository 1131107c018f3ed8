import { callKey, callsOf, functionOf } from "../../core/records/calls";
import { contentText, REASONING_KEYS } from "../../core/records/content";
import type { Example, Message } from "../../core/records/record";
import { stringifyJson } from "../../json/stringify";
import type { Place } from "./fault";

/** A text that an example holds. */
export interface Passage {
  text: string;
  kind: "content" | "reasoning" | "call";
  /** The turn's role; for the other kinds of example, the part that it plays. */
  role: string;
  place: Place;
}

export function passagesOf(example: Example): Passage[] {
  switch (example.kind) {
    case "tokenized":
      return [];
    case "text":
      return [{ text: example.text, kind: "content", role: "text", place: { field: "text" } }];
    case "completion":
      return [
        { text: example.prompt, kind: "content", role: "user", place: { field: "prompt" } },
        { text: example.completion, kind: "content", role: "assistant", place: { field: "completion" } },
      ];
    case "conversation": {
      const passages: Passage[] = [];
      for (let turn = 0; turn < example.messages.length; turn++) addTurn(example.messages[turn], turn, passages);
      return passages;
    }
  }
}

function addTurn(message: Message, turn: number, passages: Passage[]): void {
  const { role } = message;
  if (role === "assistant") {
    const key = REASONING_KEYS.find((name) => typeof message[name] === "string" && message[name] !== "");
    if (key) passages.push({ text: message[key] as string, kind: "reasoning", role, place: { turn, key } });
  }
  passages.push({ text: contentText(message), kind: "content", role, place: { turn, key: "content" } });
  for (const [index, call] of callsOf(message).entries()) {
    const { name, arguments: given = "" } = functionOf(call) ?? {};
    const text = `${typeof name === "string" ? name : ""} ${typeof given === "string" ? given : stringifyJson(given)}`;
    passages.push({ text, kind: "call", role, place: { turn, key: callKey(message, index) } });
  }
}

export function isSystem(role: string): boolean {
  return role === "system" || role === "developer";
}

export function isToolResult(role: string): boolean {
  return role === "tool" || role === "function" || role === "ipython";
}
