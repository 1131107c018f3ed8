// Each place in a conversation's turns that holds content.
import { isObject, type Json, type JsonObject, keysOf } from "../../json/value";
import { callKey, callsOf, functionOf, isToolResult } from "../records/calls";
import { REASONING_KEYS } from "../records/content";
import type { Message } from "../records/record";

export interface Piece {
  /** `call` is a call's name. `part` is a part with no text: media, or one of an unknown type. */
  kind: "text" | "reasoning" | "call" | "arguments" | "part";
  turn: number;
  /** Its place in the turn, such as `content[1]`. A call's name and arguments have the same. */
  key: string;
  /** `holder[name]`. */
  value: Json;
  holder: JsonObject | Json[];
  name: string | number;
}

const TEXT_KEYS = ["text", "thinking", "reasoning", "refusal"];

/** A part's `type`, or where it has none its first key, as in `{"image": "a.png"}`. */
export function partType(part: Json): string | undefined {
  if (!isObject(part)) return undefined;
  return typeof part.type === "string" ? part.type : keysOf(part).find((key) => part[key] !== null);
}

/** A tool's result may be a list of anything; elsewhere a list holds parts. */
export function contentParts({ role, content }: Message): Json[] | undefined {
  if (!Array.isArray(content)) return undefined;
  const isTyped = (part: Json): boolean => isObject(part) && /text|image|audio|video/.test(String(part.type));
  return !isToolResult(role) || content.some(isTyped) ? content : undefined;
}

/** In the order in which templates write them. Blank texts are left out. */
export function piecesOf(messages: Message[]): Piece[] {
  const pieces: Piece[] = [];
  let turn = 0;
  const add = (kind: Piece["kind"], key: string, holder: Piece["holder"], name: string | number): void => {
    const value = (holder as JsonObject)[name];
    if (value === undefined || value === null || (typeof value === "string" && !/\S/.test(value))) return;
    pieces.push({ kind, turn, key, value, holder, name });
  };
  for (; turn < messages.length; turn++) {
    const message = messages[turn];
    // Rows that serve several templates hold the same reasoning under several names.
    let reasoning: Json | undefined;
    for (const key of REASONING_KEYS) {
      if (typeof message[key] !== "string" || message[key] === reasoning) continue;
      reasoning = message[key];
      add("reasoning", key, message, key);
    }
    const parts = contentParts(message);
    if (!parts) add("text", "content", message, "content");
    else {
      for (const [index, part] of parts.entries()) {
        const key = `content[${index}]`;
        if (!isObject(part)) add("text", key, parts, index);
        else {
          // Arrow gives each part the keys of all the others, as nulls or empty strings.
          const name = TEXT_KEYS.find((name) => part[name] || (part[name] === "" && part.type === name));
          if (name === undefined) add("part", key, parts, index);
          else add(/thinking|reasoning/.test(`${name} ${part.type}`) ? "reasoning" : "text", key, part, name);
        }
      }
    }
    if (typeof message.refusal === "string") add("text", "refusal", message, "refusal");
    const calls = callsOf(message);
    for (let index = 0; index < calls.length; index++) {
      const call = functionOf(calls[index]) ?? {};
      add("call", callKey(message, index), call, "name");
      add("arguments", callKey(message, index), call, "arguments");
    }
  }
  return pieces;
}
