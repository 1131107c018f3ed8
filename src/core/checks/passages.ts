import type { MapField } from "../../contracts/shapes";
import { stringifyJson } from "../../json/stringify";
import type { Json } from "../../json/value";
import { callKey, callsOf, functionOf } from "../records/calls";
import { contentText, REASONING_KEYS } from "../records/content";
import { pathOfTurn, type Side } from "../records/place";
import type { Conversation, Example, Message, RecordPlace } from "../records/record";
import type { Shape } from "../records/shape";
import { KNOWN_ROLES } from "../records/turns";

/** A place in an example: in a turn or at a path, or a field of the row. */
export type Place = RecordPlace | { field: MapField };

/** A text that an example holds. */
export interface Passage {
  text: string;
  kind: "content" | "reasoning" | "call";
  /** The turn's role; for the other kinds of example, the part that it plays. */
  role: string;
  place: Place;
  /** Set on the passages that only a pair's rejected side has. */
  side?: Side;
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

/** Where a place of an example, or with no place a pair's side, stands in the row. */
export function pathOfPlace(
  place: Place | undefined,
  side: Side | undefined,
  { value, shape, example }: { value: Json; shape: Shape; example: Example },
): string | undefined {
  if (!place) return side && shape.columns[side]?.path;
  if ("path" in place) return place.path;
  if ("field" in place) return (shape.columns[place.field] ?? (side && shape.columns[side]))?.path;
  if (example.kind !== "conversation") return undefined;
  return pathOfTurn(value, shape, example.messages.length - 1 - place.turn, place.key, side);
}

export function isSystem(role: string): boolean {
  return role === "system" || role === "developer";
}

/** The order of turns and the answers cannot be judged until the roles are known. */
export function hasKnownRoles({ messages }: Conversation): boolean {
  return messages.every(({ role }) => KNOWN_ROLES.has(role));
}

export function hasAnswer({ messages, numPromptMessages = 0 }: Conversation): boolean {
  return messages.findLastIndex(({ role }) => role === "assistant") >= numPromptMessages;
}
