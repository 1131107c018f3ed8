// Tells turns from other values, and which form a turn is written in. `read-turns.ts` makes messages of them.
import { parseCell } from "../../json/cell";
import { isObject, type Json, type JsonObject } from "../../json/value";
import { type Dialect, dialectOfPart } from "./blocks";
import { spellingOf } from "./column";
import type { Message } from "./record";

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
  ...["observation", "observations", "function_response", "function-response", "tool_response"].map(
    (alias) => [alias, "tool"] as const,
  ),
]);

/** The keys of an object that holds a whole exchange, as ms-swift and XTuner write it. */
export const EXCHANGE_KEYS = {
  system: ["system"],
  user: ["human", "user", "input"],
  assistant: ["assistant", "gpt", "bot", "output"],
};

export function isPlainMessage(turn: Json): turn is Message {
  return isObject(turn) && typeof turn.content === "string" && KNOWN_ROLES.has(turn.role as string);
}

export function isShareGptTurn(turn: Json | undefined): boolean {
  return isObject(turn) && spellingOf(turn, "role") === undefined && spellingOf(turn, "from") !== undefined;
}

/** The turn's own spelling of the first of these keys whose value is not null. */
export function filledKey(turn: JsonObject, names: string[]): string | undefined {
  for (const name of names) {
    const key = spellingOf(turn, name);
    if (key !== undefined && turn[key] !== null) return key;
  }
  return undefined;
}

/** An object with no speaker may be an item of OpenAI's Responses, or a question with its answer. */
export function formWithoutRole(turn: JsonObject): "item" | "exchange" | undefined {
  if (typeof turn.role === "string" || filledKey(turn, ["role", "from", "parts"])) return undefined;
  if (typeof turn.type === "string" && /^reasoning$|_(call|output|tools|request|response|reference)$/.test(turn.type))
    return "item";
  return filledKey(turn, EXCHANGE_KEYS.user) && filledKey(turn, EXCHANGE_KEYS.assistant) ? "exchange" : undefined;
}

export function dialectOfContent({ role, content }: JsonObject): Dialect | undefined {
  if (role === "tool_call" || role === "tool_response") return "swift";
  if (!Array.isArray(content)) return undefined;
  // A tool's structured result may look like anything.
  if (role === "tool" && !content.every((part) => isObject(part) && (part.type || dialectOfPart(part))))
    return undefined;
  return content.map(dialectOfPart).find(Boolean);
}

export function hasGeminiParts(turn: JsonObject): boolean {
  return filledKey(turn, ["parts"]) !== undefined && filledKey(turn, ["content", "value"]) === undefined;
}

export function dialectOfTurn(turn: Json | undefined): Dialect | undefined {
  if (!isObject(turn)) return undefined;
  const form = formWithoutRole(turn);
  if (form) return form === "item" ? "openai_responses" : "swift";
  return hasGeminiParts(turn) ? "gemini" : dialectOfContent(turn);
}

export function firstTurn(value: Json | undefined): JsonObject | undefined {
  const parsed = typeof value === "string" ? parseCell(value) : value;
  const first = Array.isArray(parsed) ? parsed[0] : parsed;
  return isObject(first) ? first : undefined;
}

/** Whether an object is a turn for certain, in any known form. */
export function isTurn(turn: Json | undefined): boolean {
  if (!isObject(turn)) return false;
  const has = (key: string): boolean => spellingOf(turn, key) !== undefined;
  if ((has("role") && has("content")) || (has("from") && has("value"))) return true;
  return formWithoutRole(turn) === "item" || hasGeminiParts(turn);
}

/** Whether a value is turns, and not text. A string must parse as a list of turns, since any text may be JSON. */
export function holdsTurns(value: Json | undefined): boolean {
  if (typeof value !== "string") return firstTurn(value) !== undefined;
  return /^\s*\[\s*\{/.test(value) && isTurn(firstTurn(value));
}
