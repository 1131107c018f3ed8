// A server's reply, written as the data writes its own answers. Else a trainer could tell the sides apart by their form.

import type { Side } from "../../core/comparisons/pair";
import { REASONING_KEYS } from "../../core/records/content";
import { tryParseJson } from "../../json/cell";
import { isObject, type JsonObject } from "../../json/value";
import type { ReplyCall, ReplyMessage } from "../../remote/chat-messages";

/** The answer's text, and the turn's other fields. `chosen` is the answer that it will lose to. */
export function generatedTurn(
  { text, reasoning, calls }: ReplyMessage,
  chosen: Side,
): { text: string; fields: JsonObject } {
  const turns = typeof chosen === "string" ? [] : chosen;
  const [example] = turns.flatMap(({ tool_calls }) => (Array.isArray(tool_calls) ? tool_calls.filter(isObject) : []));
  const fields = calls.length > 0 ? { tool_calls: calls.map((call) => callLike(example, call)) } : {};
  if (reasoning.trim() === "") return { text, fields };
  const field = REASONING_KEYS.find((name) => turns.some((turn) => typeof turn[name] === "string"));
  const thinksInText =
    typeof chosen === "string" ||
    turns.some(({ content }) => typeof content === "string" && content.includes("</think>"));
  if (field || !thinksInText) return { text, fields: { [field ?? "reasoning_content"]: reasoning, ...fields } };
  // Reasoning with no answer must still count as an empty generation.
  const isEmpty = text.trim() === "" && calls.length === 0;
  return { text: isEmpty ? "" : `<think>\n${reasoning.trim()}\n</think>\n\n${text.trimStart()}`, fields };
}

/** With no example, as transformers documents a call: arguments as an object, and no id. */
function callLike(example: JsonObject | undefined, { id, name, arguments: text }: ReplyCall): JsonObject {
  const exampleFunction = isObject(example?.function) ? example.function : example;
  const parsed = typeof exampleFunction?.arguments === "string" ? text : tryParseJson(text.trim() || "{}");
  const called = { name, arguments: isObject(parsed) ? parsed : text };
  const opening = example?.id && id ? { id } : {};
  return example && example === exampleFunction
    ? { ...opening, ...called }
    : { ...opening, type: "function", function: called };
}
