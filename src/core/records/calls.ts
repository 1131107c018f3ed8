import { isObject, type Json, type JsonObject } from "../../json/value";
import type { Message } from "./record";

const NO_CALLS: readonly Json[] = [];

/** With OpenAI's older `function_call`. */
export function callsOf(message: Message): readonly Json[] {
  if (Array.isArray(message.tool_calls)) return message.tool_calls;
  return isObject(message.function_call) ? [message.function_call] : NO_CALLS;
}

/** Where in its turn one of `callsOf` stands, or with no index, all of them. */
export function callKey(message: Message, index?: number): string {
  if (!Array.isArray(message.tool_calls)) return "function_call";
  return index === undefined ? "tool_calls" : `tool_calls[${index}]`;
}

/** The part of a call or a tool that has the name: templates take it wrapped in `function` or bare. */
export function functionOf(value: Json): JsonObject | undefined {
  if (!isObject(value)) return undefined;
  return isObject(value.function) ? value.function : value;
}

export function isToolResult(role: string): boolean {
  return role === "tool" || role === "function" || role === "ipython";
}
