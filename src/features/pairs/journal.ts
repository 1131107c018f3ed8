// Every generation that a server has given, so that none is asked for twice. It is also a valid file of generations.
import { hash } from "node:crypto";
import type { Prompt } from "../../core/comparisons/pair";
import type { JsonObject } from "../../json/value";
import { appendToLog, badLine, readLog } from "./line-log";

const WHAT = "generations";

export interface Generation {
  model: string;
  text: string;
  finishReason: string;
}

/** Names a request by all that decides its answer. The server's address does not, and may change between runs. */
export function requestKey(body: string): string {
  return hash("sha256", body).slice(0, 32);
}

export async function* readJournal(path: string): AsyncGenerator<Generation & { request: string }> {
  for await (const { value, line } of readLog(path, WHAT)) {
    const { request, model, completion, finish_reason } = value;
    if (typeof request !== "string" || typeof model !== "string" || typeof completion !== "string") {
      throw badLine(path, line, WHAT);
    }
    yield { request, model, text: completion, finishReason: String(finish_reason) };
  }
}

export function addToJournal(path: string, request: string, { prompt, context }: Prompt, generation: Generation): void {
  const { model, text, finishReason } = generation;
  const line: JsonObject = { request, model, prompt, ...context, completion: text, finish_reason: finishReason };
  appendToLog(path, line);
}
