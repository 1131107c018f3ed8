// What `convert` does to a row.

import { tryParseJson } from "../../json/cell";
import { entriesOf, isObject, type Json, type JsonObject, keysOf, objectOf } from "../../json/value";
import { holdsBlocks } from "./blocks";
import { valueAt } from "./column";
import { contentText, partText } from "./content";
import { lossOf } from "./loss";
import type { Completion, Conversation, DataRecord, Message } from "./record";
import type { Shape } from "./shape";
import { GEMINI_SYSTEM_KEYS } from "./signatures";

export interface RewriteOptions {
  parseToolArguments?: boolean;
  foldSystem?: boolean;
  plainContent?: boolean;
}

/**
 * The row in the `messages` form, with its other fields as they were. A pair becomes TRL's `prompt`, `chosen` and
 * `rejected`, each a list of messages, and a prompt for RL its `prompt`. Text and token ids have no such form, and give `undefined`.
 */
export function toMessagesRow(
  row: Json,
  record: DataRecord,
  shape: Shape,
  options: RewriteOptions = {},
): JsonObject | undefined {
  if (record.kind === "text" || record.kind === "tokenized") return undefined;
  const { fields, first } = messageFields(record, options);
  if (record.kind === "preference" && shape.columns.margin?.path === "margin") fields.delete("margin");
  return withFields(row, fields, consumedKeys(row, shape, first));
}

/** The fields that hold the record in that form, and its first conversation. */
export function messageFields(
  record: Exclude<DataRecord, { kind: "text" | "tokenized" }>,
  options: RewriteOptions,
): { fields: Map<string, Json>; first: Conversation } {
  const rewrite = (example: Conversation | Completion): Conversation => {
    const given = asConversation(example);
    const conversation = options.plainContent ? plainContent(given) : given;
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
    if (record.margin !== undefined) fields.set("margin", record.margin);
  } else fields.set(first.isPromptOnly ? "prompt" : "messages", first.messages);
  if (record.kind === "unpaired") fields.set("label", record.label);
  if (first.tools) fields.set("tools", first.tools);
  if (first.documents) fields.set("documents", first.documents);
  if (first.variables) fields.set("chat_template_kwargs", first.variables);
  return { fields, first };
}

/** The top-level keys whose whole value went into the record. */
function consumedKeys(row: Json, shape: Shape, { messages, documents, tools }: Conversation): Set<string> {
  const { columns } = shape;
  const unused = ["margin", "images", "audios", "videos"];
  if (!documents) unused.push("documents");
  if (!tools && columns.tools?.path === "functions") unused.push("tools");
  const system = columns.system && valueAt(row, columns.system);
  const isSystemUsed = (text: string): boolean =>
    contentText(messages[0]).startsWith(text) || (holdsBlocks(text) && messages[0].role === "system");
  if (system && (shape.name === "prompt_completion" || (typeof system === "string" && !isSystemUsed(system))))
    unused.push("system");
  const paths = Object.entries(columns)
    .filter(([name, { steps }]) => steps.length <= 2 && !unused.includes(name))
    .map(([, { steps }]) => steps.join("."));
  if (shape.name.startsWith("gemini")) paths.push(...GEMINI_SYSTEM_KEYS);
  if (shape.name === "swift_preference") paths.push("rejected_response", "rejected_messages");
  // Such as OpenAI's `input`, once its `messages` and `tools` are taken.
  for (const [key, value] of isObject(row) ? entriesOf(row) : []) {
    const inner = isObject(value) ? keysOf(value) : [];
    if (inner.length > 0 && inner.every((name) => paths.includes(`${key}.${name}`))) paths.push(key);
  }
  return new Set(paths.map((path) => path.trim().toLowerCase()));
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

export function withField<Value extends JsonObject>(object: Value, key: string, value: Json): Value {
  return objectOf([...entriesOf(object), [key, value]]) as Value;
}

function isThinking(part: Json): part is { thinking: string } {
  return isObject(part) && part.type === "thinking" && typeof part.thinking === "string";
}

/** Thinking parts become `reasoning_content`. */
export function withReasoningApart(message: Message): Message {
  const { content, reasoning_content: earlier } = message;
  if (!Array.isArray(content) || !content.some(isThinking)) return message;
  const reasoning = content.map((part) => (isThinking(part) ? part.thinking : "")).join("");
  const rest = withField(
    message,
    "content",
    content.filter((part) => !isThinking(part)),
  );
  return withField(rest, "reasoning_content", (typeof earlier === "string" ? earlier : "") + reasoning);
}

/** Content as a string, wherever nothing is lost by that. */
export function withPlainContent(given: Message): Message {
  const message = withReasoningApart(given);
  const { content = null } = message;
  const isText = Array.isArray(content) && content.every((part) => partText(part) !== undefined);
  if (content !== null && (!isText || lossOf(message)?.untrained)) return message;
  return withField(message, "content", contentText(message));
}

export function plainContent(conversation: Conversation): Conversation {
  return { ...conversation, messages: conversation.messages.map(withPlainContent) };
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
