// The turns and tools that axolotl hands to a chat template.

import {
  entriesOf,
  field,
  isObject,
  type Json,
  type JsonObject,
  kindOf,
  numberOf,
  objectOf,
} from "../../../json/value";
import type { Message } from "../../records/record";
import { withField } from "../../records/rewrite";
import type { Shape } from "../../records/shape";
import { strip } from "../../templates/strings";
import { crash } from "../failure";
import { cell, isTrue, parsed, textIn } from "./python-row";
import type { ChatSettings } from "./settings";

export interface Thread {
  messages: Message[];
  tools?: JsonObject[];
  /** What to add to a turn's index for its index in the row's own list. */
  shift: number;
}

const SHAREGPT_ROLES: [string, string][] = [
  ["human", "user"],
  ["gpt", "assistant"],
];

export const rolesOf = (chat: ChatSettings): Map<string, string> => new Map(chat.roles ?? SHAREGPT_ROLES);

/** `templateKeys` are the keys of a turn that the template names. */
export function threadReader(chat: ChatSettings, templateKeys: string[], shape: Shape): (row: JsonObject) => Thread {
  const { messagesColumn: column = "messages", mappings, thinkingKey } = chat;
  const roles = rolesOf(chat);
  const passedKeys = templateKeys.filter((key) => !mappings.some(([, source]) => source === key));
  const roleKey = mappings.find(([key]) => key === "role")?.[1];

  function turnOf(message: Json, index: number): Message {
    if (!isObject(message))
      crash(`${column}[${index}] is ${kindOf(message)}.`, "Make each turn an object.", `${column}[${index}]`);
    const turn: JsonObject = {};
    const copy = (key: string, source: string | undefined): void => {
      const value = source === undefined ? undefined : field(message, source);
      if (value !== undefined && value !== null) turn[key] = value;
    };
    for (const [key, source] of mappings) copy(key, source);
    if (typeof turn.role === "string") turn.role = roles.get(turn.role) ?? turn.role;
    if (turn.role === undefined && (index === 0 || chat.splitsThinking)) {
      const fix = "Name the keys of the speaker and the text in the dataset's message_property_mappings.";
      crash(`${column}[${index}] has no ${roleKey}.`, fix, `${column}[${index}]`);
    }
    if (chat.splitsThinking && turn.role === "assistant")
      splitThinking(turn, thinkingKey, `${column}[${index}].content`);
    for (const key of passedKeys) copy(key, key);
    if (Array.isArray(turn.tool_calls))
      turn.tool_calls = withParsed(turn.tool_calls, "arguments", `${column}[${index}].tool_calls`);
    copy("training", chat.trainingKey);
    copy("training_detail", chat.trainingDetailKey);
    if (Array.isArray(turn.content)) joinParts(turn, "content", "training_detail", `${column}[${index}]`);
    if (Array.isArray(turn[thinkingKey]))
      joinParts(turn, thinkingKey, "reasoning_training_detail", `${column}[${index}]`);
    return turn as Message;
  }

  return (row) => {
    const given = parsed(withoutNulls(field(row, column) ?? null), column);
    if (given === null) crash(`It has no ${column}.`, "Set the dataset's field_messages to the column of the turns.");
    if (!Array.isArray(given) || given.length === 0)
      crash(`${column} is ${Array.isArray(given) ? "empty" : kindOf(given)}.`, "Make it a list of turns.", column);
    const messages = given.map(turnOf);
    const system = cell(row, "system", shape);
    if (system !== undefined && messages[0].role !== "system") messages.unshift({ role: "system", content: system });
    if (chat.dropsSystemTurn && messages[0].role === "system") messages.shift();
    return { messages, tools: toolsOf(row), shift: given.length - messages.length };
  };
}

function hasNull(value: Json | undefined): boolean {
  if (typeof value !== "object") return false;
  if (value === null) return true;
  if (Array.isArray(value)) return value.some(hasNull);
  if (isObject(value)) for (const key in value) if (hasNull(value[key])) return true;
  return false;
}

/** axolotl removes null fields at every depth, those of a call's arguments too. */
function withoutNulls(value: Json): Json {
  if (!hasNull(value)) return value;
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  return objectOf(entriesOf(value).flatMap(([key, inner]) => (inner === null ? [] : [[key, withoutNulls(inner)]])));
}

function toolsOf(row: JsonObject): JsonObject[] | undefined {
  const given = field(row, "tools") ?? null;
  if (given === null) return undefined;
  const tools = parsed(withoutNulls(given), "tools");
  if (!Array.isArray(tools) || !tools.every(isObject))
    crash("tools is not a list of objects.", "Make it a list of JSON schemas.", "tools");
  return tools.length > 0 ? (withParsed(tools, "parameters", "tools") as JsonObject[]) : undefined;
}

/** Calls or tools, with `function[key]` parsed where it is a string. */
function withParsed(items: Json[], key: string, path: string): Json[] {
  return items.map((item, index) => {
    if (!isObject(item) || !isObject(item.function)) return item;
    const text = item.function[key];
    if (typeof text !== "string") return item;
    return withField(
      item,
      "function",
      withField(item.function, key, parsed(text, `${path}[${index}].function.${key}`)),
    );
  });
}

export const THINKING_TAGS = [
  ["<think>", "</think>"],
  ["<reasoning>", "</reasoning>"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
];
const SOLUTION_TAGS = ["<|begin_of_solution|>", "<|end_of_solution|>"];

function between(text: string, [open, close]: string[]): string | undefined {
  const [start, end] = [text.indexOf(open), text.indexOf(close)];
  return start < 0 || end < 0 ? undefined : strip(text.slice(start + open.length, end), "both");
}

function splitThinking(turn: JsonObject, thinkingKey: string, path: string): void {
  const { content } = turn;
  if (Array.isArray(content)) return;
  if (typeof content !== "string")
    crash(`${path} is ${kindOf(content)}, and split_thinking needs text.`, "Give the turn an empty content.", path);
  for (const tags of THINKING_TAGS) {
    const thinking = between(content, tags);
    if (thinking === undefined) continue;
    const rest = strip(content.slice(content.indexOf(tags[1]) + tags[1].length), "left");
    turn[thinkingKey] = thinking;
    turn.content = between(rest, SOLUTION_TAGS) ?? rest;
    return;
  }
}

/** A list of parts becomes their text, whatever their types. Parts with `train` or `weight` leave ranges to train. */
function joinParts(turn: JsonObject, key: string, detailKey: string, path: string): void {
  const parts = (turn[key] as Json[]).filter(isObject);
  const texts = parts.map((part) => textIn([part.text, part.content, part.value].find(isTrue) ?? "", `${path}.${key}`));
  turn[key] = texts.join("");
  if (parts.every(({ train, weight }) => (train ?? weight ?? null) === null)) return;
  let offset = 0;
  turn[detailKey] = parts.flatMap(({ train, weight }, index) => {
    const start = offset;
    offset += Array.from(texts[index]).length;
    const isTrained = train ?? (weight !== false && numberOf(weight) !== 0);
    return offset > start ? [{ begin_offset: start, end_offset: offset - 1, train: isTrained }] : [];
  });
}
