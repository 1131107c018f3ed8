// Every generation that a server has given, so that none is asked for twice. It is also a valid file of generations.
import { hash } from "node:crypto";
import { turnFieldsOf } from "../../core/comparisons/generations";
import type { Prompt } from "../../core/comparisons/pair";
import type { JsonObject } from "../../json/value";
import { appendToLog, badLine, readLog } from "./line-log";

const WHAT = "generations";
/** A line with reasoning or calls. Any other is written as version 1, which every release reads. */
const VERSION_WITH_FIELDS = 2;

export interface Generation {
  model: string;
  text: string;
  /** The reasoning and the calls of the turn. */
  fields: JsonObject;
  finishReason: string;
}

/** Names a request by all that decides its answer. The server's address does not, and may change between runs. */
export function requestKey(body: string): string {
  return hash("sha256", body).slice(0, 32);
}

export async function* readJournal(path: string): AsyncGenerator<Generation & { request: string }> {
  for await (const { value, line } of readLog(path, WHAT, VERSION_WITH_FIELDS)) {
    const { request, model, completion, finish_reason } = value;
    if (typeof request !== "string" || typeof model !== "string" || typeof completion !== "string") {
      throw badLine(path, line, WHAT);
    }
    // Version 1 kept no calls, so such an answer is asked for again.
    if (finish_reason === "tool_calls" && value.format_version === 1) continue;
    yield { request, model, text: completion, fields: turnFieldsOf(value), finishReason: String(finish_reason) };
  }
}

export function addToJournal(path: string, request: string, { prompt, context }: Prompt, generation: Generation): void {
  const { model, text, fields, finishReason } = generation;
  const line: JsonObject = {
    request,
    model,
    prompt,
    ...context,
    completion: text,
    ...fields,
    finish_reason: finishReason,
  };
  const needsFields = Object.keys(fields).length > 0 || finishReason === "tool_calls";
  appendToLog(path, line, needsFields ? VERSION_WITH_FIELDS : 1);
}
