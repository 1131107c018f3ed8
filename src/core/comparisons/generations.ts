// What a generation holds beside its text, and how it ended.

import { isDeepStrictEqual } from "node:util";
import { tryParseJson } from "../../json/cell";
import { entriesOf, isObject, type Json, type JsonObject, objectOf } from "../../json/value";
import { REASONING_KEYS } from "../records/content";
import { plainText, type Side } from "./pair";

/** The server gave up, so the same request may well succeed later. */
const INTERRUPTED = /^(abort|error|insufficient_system_resource)$/i;
const STOPPED_EARLY = /^(length|model_length|max_tokens|content_filter|repetition)$/i;

export const wasInterrupted = (finishReason: string): boolean => INTERRUPTED.test(finishReason);

/** Whether something other than the model ended the answer. */
export function isCutOff(finishReason: Json | undefined): boolean {
  return typeof finishReason === "string" && (wasInterrupted(finishReason) || STOPPED_EARLY.test(finishReason));
}

/** The reasoning and the calls that a line of a journal has beside its completion. */
export function turnFieldsOf(line: JsonObject): JsonObject {
  return objectOf(
    entriesOf(line).filter(([key]) => key === "tool_calls" || REASONING_KEYS.some((name) => name === key)),
  );
}

export function answerOf(text: string, fields: JsonObject): Side {
  return Object.keys(fields).length === 0 ? text : [{ role: "assistant", content: text, ...fields }];
}

/** Servers differ in the white space around an answer and in a call's arguments, and make up the ids of calls. */
export function isSameAnswer(a: Side, b: Side): boolean {
  return plainText(a).trim() === plainText(b).trim() || isDeepStrictEqual(substanceOf(a), substanceOf(b));
}

function substanceOf(side: Side): unknown {
  if (typeof side === "string") return side;
  return side.map(({ content, tool_calls }) => [
    typeof content === "string" ? content.trim() : (content ?? ""),
    (Array.isArray(tool_calls) ? tool_calls.filter(isObject) : []).map((call) => {
      const { name, arguments: given } = isObject(call.function) ? call.function : call;
      return [name, typeof given === "string" ? (tryParseJson(given) ?? given) : given];
    }),
  ]);
}
