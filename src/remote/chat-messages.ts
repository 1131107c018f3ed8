// Between turns as chat templates take them and messages as OpenAI's chat API has them.
import { stringifyJson } from "../json/stringify";
import { entriesOf, isObject, type Json, type JsonObject, objectOf } from "../json/value";

export interface ReplyCall {
  id?: string;
  name: string;
  /** JSON, unless the model wrote something else. */
  arguments: string;
}

export interface ReplyMessage {
  text: string;
  reasoning: string;
  calls: ReplyCall[];
}

const asText = (value: Json): string => (typeof value === "string" ? value : stringifyJson(value));
const objectsIn = (value: Json | undefined): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);
const functionOf = (holder: JsonObject): JsonObject => (isObject(holder.function) ? holder.function : holder);

/** Calls get ids and their arguments as text, and each result gets the id of the call that it answers. */
export function apiMessages(turns: JsonObject[]): JsonObject[] {
  let unanswered: { id: string; name: Json | undefined }[] = [];
  let numCalls = 0;
  return turns.map((turn, place) => {
    // Arrow gives every turn all fields of any, as nulls, and strict servers refuse those.
    const { tool_calls, ...message } = objectOf(entriesOf(turn).filter(([, value]) => value !== null));
    const calls = objectsIn(tool_calls).map((call, index) => {
      const { name, arguments: given } = functionOf(call);
      const result = turns[place + 1 + index];
      // Mistral's servers take only nine letters and digits.
      const id =
        call.id ??
        (result?.role === "tool" ? result.tool_call_id : undefined) ??
        `call${String(++numCalls).padStart(5, "0")}`;
      return { id: asText(id), type: "function", function: { name, arguments: asText(given ?? {}) } };
    });
    if (calls.length > 0) {
      unanswered = calls.map(({ id, function: { name } }) => ({ id, name }));
      return { ...message, content: message.content ?? "", tool_calls: calls };
    }
    if (message.role !== "tool") return message;
    const { content = "", tool_call_id: id, name } = message;
    const call =
      unanswered.find((call) => (id === undefined ? call.name === name : call.id === asText(id))) ?? unanswered[0];
    unanswered = unanswered.filter((other) => other !== call);
    const isParts =
      Array.isArray(content) && content.length > 0 && content.every((part) => isObject(part) && part.type === "text");
    return {
      ...message,
      content: isParts ? content : asText(content),
      tool_call_id: id === undefined ? call?.id : asText(id),
    };
  });
}

/** Templates also take a function's schema with nothing around it. */
export function apiTools(tools: Json | undefined): JsonObject[] | undefined {
  const wrapped = objectsIn(tools).map((tool) => {
    if (isObject(tool.function)) return { ...tool, type: "function" };
    const { type = "function", ...schema } = tool;
    return type === "function" ? { type, function: schema } : tool;
  });
  return wrapped.length > 0 ? wrapped : undefined;
}

/** Content is a string or, from Mistral's reasoning models, a list of `text` and `thinking` parts. */
function textOf(content: Json | undefined): string {
  if (typeof content === "string") return content;
  return objectsIn(content)
    .map(({ text }) => (typeof text === "string" ? text : ""))
    .join("");
}

/** Nothing where this is no message. */
export function readReply(message: unknown): ReplyMessage | undefined {
  if (!isObject(message)) return undefined;
  const content = message.content ?? "";
  if (typeof content !== "string" && !Array.isArray(content)) return undefined;
  const thinking = objectsIn(content)
    .map((part) => textOf(part.thinking))
    .join("");
  const calls = objectsIn(message.tool_calls ?? [message.function_call ?? null]).map((call) => {
    const { name, arguments: given } = functionOf(call);
    return {
      id: typeof call.id === "string" ? call.id : undefined,
      name: asText(name ?? ""),
      arguments: asText(given ?? {}),
    };
  });
  return {
    text: textOf(content),
    reasoning: textOf(message.reasoning_content) || textOf(message.reasoning) || thinking,
    calls,
  };
}
