import { parseCell } from "../../json/cell";
import { entriesOf, isObject, type Json, type JsonObject, objectOf } from "../../json/value";
import { keyMend, spellingOf } from "./column";
import type { Message } from "./record";
import { RowFault, wrongKind } from "./row-fault";

/** The roles that chat templates know. */
export const KNOWN_ROLES: ReadonlySet<string> = new Set([
  "system",
  "developer",
  "user",
  "assistant",
  "tool",
  "function",
  "ipython",
]);

/** Other names for the speakers, as ShareGPT and its relatives write them. */
export const ROLE_ALIASES: ReadonlyMap<string, string> = new Map([
  ...["human", "prompter"].map((alias) => [alias, "user"] as const),
  ...["gpt", "chatgpt", "bing", "bard", "bot", "ai", "model"].map((alias) => [alias, "assistant"] as const),
  ...["observation", "function_response", "tool_response"].map((alias) => [alias, "tool"] as const),
]);

/** The keys inside a turn that the user has mapped. */
export interface TurnKeys {
  role?: string;
  content?: string;
}

const TURN_KEYS = new Set(["role", "content", "name", "tool_calls", "tool_call_id", "reasoning_content", "weight"]);

/** A list that may be held in a string, as a CSV cell holds it. */
export function readList(value: Json | undefined, path: string, expected: string, mends: string[]): Json[] {
  if (Array.isArray(value)) return value;
  const parsed = typeof value === "string" ? parseCell(value) : undefined;
  if (!Array.isArray(parsed)) throw wrongKind(path, value, expected);
  mends.push(`The string in "${path}" was read as a list.`);
  return parsed;
}

/** Turns in OpenAI's or ShareGPT's form, as messages. A list that needs no change is given back itself. */
export function readTurns(value: Json | undefined, path: string, keys: TurnKeys, mends: string[]): Message[] {
  const turns = readList(value, path, "a list of turns", mends);
  if (turns.length === 0) throw new RowFault(path, `"${path}" holds no turns.`, "Add the turns, or drop the row.");
  if (keys.role === undefined && keys.content === undefined && turns.every(isPlainMessage)) return turns;
  return turns.map((turn, index) => readTurn(turn, `${path}[${index}]`, keys, mends));
}

function isPlainMessage(turn: Json): turn is Message {
  return isObject(turn) && typeof turn.content === "string" && KNOWN_ROLES.has(turn.role as string);
}

export function isShareGptTurn(turn: Json | undefined): boolean {
  return isObject(turn) && spellingOf(turn, "role") === undefined && spellingOf(turn, "from") !== undefined;
}

export function readTurn(turn: Json, path: string, keys: TurnKeys, mends: string[]): Message {
  if (!isObject(turn)) throw wrongKind(path, turn, 'an object with "role" and "content"');
  const isForeign = keys.role !== undefined || keys.content !== undefined || isShareGptTurn(turn);
  const message = isForeign ? fromShareGpt(turn, path, keys) : withUsualSpelling(turn, path, mends);
  const { content, role } = message;
  const isScalar = content !== undefined && typeof content !== "string" && !isContainerOrNull(content);
  if (isScalar && role !== "tool")
    throw wrongKind(`${path}.${isForeign ? (keys.content ?? "value") : "content"}`, content, "a string");
  return Array.isArray(content) && content.length > 0 && content.every(isValuePart)
    ? fromValueParts(message, content, path, mends)
    : message;
}

function isContainerOrNull(value: Json): boolean {
  return value === null || Array.isArray(value) || isObject(value);
}

function withUsualSpelling(turn: JsonObject, path: string, mends: string[]): Message {
  let changed = false;
  const entries = entriesOf(turn).map(([key, value]): [string, Json] => {
    const lower = key.trim().toLowerCase();
    const usualKey = TURN_KEYS.has(lower) && !Object.hasOwn(turn, lower) ? lower : key;
    const usualValue = usualKey === "role" && typeof value === "string" ? usualRole(value) : value;
    if (usualKey !== key) mends.push(keyMend(key, usualKey));
    if (usualKey === "role" && usualValue !== value)
      mends.push(`The role ${JSON.stringify(value)} was read as "${usualValue}".`);
    changed ||= usualKey !== key || !Object.is(usualValue, value);
    return [usualKey, usualValue];
  });
  const message = changed ? objectOf(entries) : turn;
  if (typeof message.role !== "string") throw wrongKind(`${path}.role`, message.role, "a string");
  return message as Message;
}

function usualRole(role: string): string {
  const lower = role.trim().toLowerCase();
  return KNOWN_ROLES.has(lower) ? lower : role;
}

function fromShareGpt(turn: JsonObject, path: string, keys: TurnKeys): Message {
  const roleKey = keys.role ?? (isShareGptTurn(turn) ? "from" : "role");
  const contentKey = keys.content ?? (spellingOf(turn, "content") === undefined ? "value" : "content");
  const [ownRoleKey, ownContentKey] = [spellingOf(turn, roleKey), spellingOf(turn, contentKey)];
  const speaker = ownRoleKey === undefined ? undefined : turn[ownRoleKey];
  if (typeof speaker !== "string") throw wrongKind(`${path}.${roleKey}`, speaker, "a string");
  if (ownContentKey === undefined) throw wrongKind(`${path}.${contentKey}`, undefined, "a string");
  const content = turn[ownContentKey] ?? null;
  const lower = speaker.trim().toLowerCase();
  const head: [string, Json][] =
    lower === "function_call"
      ? [
          ["role", "assistant"],
          ["content", ""],
          ["tool_calls", readCalls(content, `${path}.${ownContentKey}`)],
        ]
      : [
          ["role", ROLE_ALIASES.get(lower) ?? usualRole(speaker)],
          ["content", content],
        ];
  const taken = [ownRoleKey, ownContentKey, ...head.map(([key]) => key)];
  return objectOf([...head, ...entriesOf(turn).filter(([key]) => !taken.includes(key))]) as Message;
}

/** One call or several, written as `{"name": …, "arguments": …}`. */
function readCalls(value: Json, path: string): Json[] {
  const parsed = typeof value === "string" ? parseCell(value) : value;
  return (Array.isArray(parsed) ? parsed : [parsed]).map((call) => {
    if (isObject(call) && typeof call.name === "string") return { type: "function", function: call };
    throw new RowFault(
      path,
      `"${path}" holds no tool call that can be read.`,
      'Write it as {"name": …, "arguments": {…}}, or drop the row.',
    );
  });
}

type ValuePart = { type: string; value: string };

/** LLaMA-Factory's parts, which no chat template reads. */
function isValuePart(part: Json): part is ValuePart {
  return (
    isObject(part) &&
    typeof part.value === "string" &&
    (part.type === "text" || part.type === "reasoning" || part.type === "tool_call")
  );
}

function fromValueParts(message: Message, parts: ValuePart[], path: string, mends: string[]): Message {
  const valuesOf = (type: string): string[] => parts.filter((part) => part.type === type).map(({ value }) => value);
  const [reasoning, calls] = [valuesOf("reasoning"), valuesOf("tool_call")];
  const entries = entriesOf(message);
  entries.push(["content", valuesOf("text").join("")]);
  if (reasoning.length > 0) entries.push(["reasoning_content", reasoning.join("")]);
  if (calls.length > 0) entries.push(["tool_calls", calls.flatMap((call) => readCalls(call, `${path}.content`))]);
  mends.push('Parts of the form {"type", "value"} were read as content, reasoning_content and tool_calls.');
  return objectOf(entries) as Message;
}

const SPEAKER = /(?:^|\n\n)(Human|Assistant):(?: |(?=\n|$))/;

export function isTranscript(value: Json | undefined): value is string {
  return typeof value === "string" && /^\s*Human: /.test(value) && value.includes("\n\nAssistant:");
}

/** Anthropic's `\n\nHuman: …\n\nAssistant: …`. */
export function readTranscript(text: string): Message[] {
  const pieces = text.trimStart().split(SPEAKER);
  const messages: Message[] = [];
  for (let index = 1; index < pieces.length; index += 2)
    messages.push({ role: pieces[index] === "Human" ? "user" : "assistant", content: pieces[index + 1] });
  return messages;
}
