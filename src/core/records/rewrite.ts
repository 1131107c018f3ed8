// What `convert` does to a row.

import { tryParseJson } from "../../json/cell";
import { entriesOf, isObject, type Json, type JsonObject, objectOf } from "../../json/value";
import { contentText } from "./content";
import type { Completion, Conversation, DataRecord, Message } from "./record";
import type { Shape } from "./shape";

export interface RewriteOptions {
  parseToolArguments?: boolean;
  foldSystem?: boolean;
}

/**
 * The row in the `messages` form, with its other fields as they were. A pair becomes TRL's `prompt`, `chosen` and
 * `rejected`, each a list of messages. Text and token ids have no such form, and give `undefined`.
 */
export function toMessagesRow(
  row: Json,
  record: DataRecord,
  shape: Shape,
  options: RewriteOptions = {},
): JsonObject | undefined {
  if (record.kind === "text" || record.kind === "tokenized") return undefined;
  const rewrite = (example: Conversation | Completion): Conversation => {
    const conversation = asConversation(example);
    const parsed = options.parseToolArguments ? parseToolArguments(conversation) : conversation;
    return options.foldSystem ? foldSystem(parsed) : parsed;
  };
  const first = rewrite(
    record.kind === "preference" ? record.chosen : record.kind === "unpaired" ? record.example : record,
  );
  const fields = new Map<string, Json>();
  if (record.kind === "preference") {
    const start = first.numPromptMessages ?? 0;
    fields.set("prompt", first.messages.slice(0, start));
    fields.set("chosen", first.messages.slice(start));
    fields.set("rejected", rewrite(record.rejected).messages.slice(start));
    if (record.margin !== undefined && shape.columns.margin?.path !== "margin") fields.set("margin", record.margin);
  } else fields.set("messages", first.messages);
  if (record.kind === "unpaired") fields.set("label", record.label);
  if (first.tools) fields.set("tools", first.tools);
  if (first.documents) fields.set("documents", first.documents);
  if (first.variables) fields.set("chat_template_kwargs", first.variables);
  return withFields(row, fields, consumedKeys(row, shape, first));
}

/** The top-level keys whose whole value went into the record. */
function consumedKeys(row: Json, shape: Shape, { messages, documents }: Conversation): Set<string> {
  const { margin: _, ...columns } = shape.columns;
  if (!documents) delete columns.documents;
  const keys = Object.values(columns).flatMap(({ steps, path }) => (steps.length === 1 ? [path] : []));
  const isUnusedSystem = (key: string): boolean => {
    const system = key === columns.system?.path && isObject(row) ? row[key] : undefined;
    if (!system) return false;
    return (
      typeof system !== "string" || !contentText(messages[0]).startsWith(system) || shape.name === "prompt_completion"
    );
  };
  const consumed = keys.filter((key) => !isUnusedSystem(key));
  if (shape.name === "openai_preference" && isObject(row) && isObject(row.input)) {
    if (Object.keys(row.input).every((key) => key === "messages" || key === "tools")) consumed.push("input");
  }
  return new Set(consumed.map((key) => key.trim().toLowerCase()));
}

/** A new field takes the place of its namesake, or else of the first column that it replaces. */
function withFields(row: Json, fields: Map<string, Json>, consumed: Set<string>): JsonObject {
  const own = isObject(row) ? entriesOf(row) : [];
  const added = [...fields].filter(([name]) => !own.some(([key]) => key === name));
  const entries: [string, Json][] = [];
  for (const [key, value] of own) {
    const replacement = fields.get(key);
    const isConsumed = consumed.has(key.trim().toLowerCase());
    if (isConsumed) entries.push(...added.splice(0));
    if (replacement !== undefined) entries.push([key, replacement]);
    else if (!isConsumed) entries.push([key, value]);
  }
  return objectOf([...entries, ...added]);
}

function asConversation(example: Conversation | Completion): Conversation {
  if (example.kind === "conversation") return example;
  const messages = [
    { role: "user", content: example.prompt },
    { role: "assistant", content: example.completion },
  ];
  return { kind: "conversation", messages, numPromptMessages: 1 };
}

function withField<Value extends JsonObject>(object: Value, key: string, value: Json): Value {
  return objectOf([...entriesOf(object), [key, value]]) as Value;
}

/** Turns arguments that are a JSON object inside a string into that object. Any other string stays. */
export function parseToolArguments(conversation: Conversation): Conversation {
  const parseCall = (call: Json): Json => {
    if (!isObject(call)) return call;
    if (isObject(call.function)) return withField(call, "function", parseCall(call.function));
    const parsed = typeof call.arguments === "string" ? tryParseJson(call.arguments) : undefined;
    return isObject(parsed) ? withField(call, "arguments", parsed) : call;
  };
  const messages = conversation.messages.map((message) =>
    Array.isArray(message.tool_calls) ? withField(message, "tool_calls", message.tool_calls.map(parseCall)) : message,
  );
  return { ...conversation, messages };
}

/** Moves the opening system turns to the start of the user's first turn, with a blank line between, as Gemma does. */
export function foldSystem(conversation: Conversation): Conversation {
  const { messages, numPromptMessages } = conversation;
  const count = messages.findIndex(({ role }) => role !== "system" && role !== "developer");
  if (count <= 0) return conversation;
  const system = messages.slice(0, count).map(contentText).filter(Boolean).join("\n\n");
  const [next, ...rest] = messages.slice(count);
  const head: Message[] = [next];
  if (system !== "" && next.role !== "user") head.unshift({ role: "user", content: system });
  else if (system !== "") {
    const content = Array.isArray(next.content)
      ? [{ type: "text", text: `${system}\n\n` }, ...next.content]
      : `${system}\n\n${contentText(next)}`;
    head[0] = withField(next, "content", content);
  }
  const folded = { ...conversation, messages: [...head, ...rest] };
  if (numPromptMessages !== undefined)
    folded.numPromptMessages = numPromptMessages + folded.messages.length - messages.length;
  return folded;
}
