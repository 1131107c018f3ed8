// The shapes that every job reads: preference pairs, labelled answers, and chats or completions with one answer.

import { isObject, type Json, type JsonObject } from "../../json/value";
import { toRecord } from "../records/read";
import type { Completion, Conversation, DataRecord } from "../records/record";
import { RowFault } from "../records/row-fault";
import type { Shape } from "../records/shape";
import { answerOf, isCutOff, turnFieldsOf } from "./generations";
import type { Item } from "./item";
import type { Prompt, Side } from "./pair";
import { differingPromptTurn } from "./prompts";

function recordOf(row: Json, shape: Shape): DataRecord {
  const outcome = toRecord(row, shape);
  if ("record" in outcome) return outcome.record;
  throw new RowFault(outcome.path ?? "", outcome.problem.message, outcome.problem.fix ?? "");
}

function contextOf({ tools, documents, variables }: Conversation): JsonObject | undefined {
  return tools || documents || variables ? { tools, documents, chat_template_kwargs: variables } : undefined;
}

/** Where a row sets no prompt apart, the answer is all that follows the user's last turn. */
function divide(example: Conversation | Completion): Prompt & { answer: Side } {
  if (example.kind === "completion") return { prompt: example.prompt, answer: example.completion };
  const { messages } = example;
  const start = example.numPromptMessages ?? messages.findLastIndex(({ role }) => role === "user") + 1;
  return { prompt: messages.slice(0, start), answer: messages.slice(start), context: contextOf(example) };
}

function modelOf(row: Json): string | undefined {
  return isObject(row) && typeof row.model === "string" && row.model !== "" ? row.model : undefined;
}

function exampleOf(record: DataRecord): Conversation | Completion {
  if (record.kind === "conversation" || record.kind === "completion") return record;
  throw new RowFault("", "The row is not a prompt with one answer.", "Give it a prompt and a completion, or messages.");
}

export function readRecordRow(row: Json, shape: Shape, record = recordOf(row, shape)): Item[] {
  if (record.kind === "unpaired") return [{ kind: "scored", ...divide(record.example), score: Number(record.label) }];
  if (record.kind !== "preference") return [{ kind: "demonstration", ...divide(exampleOf(record)) }];
  const { prompt, context, answer } = divide(record.chosen);
  const model = isObject(row) && row.synthetic === true ? (modelOf(row) ?? UNKNOWN_MODEL) : undefined;
  const rejected = divide(record.rejected).answer;
  const dropped = differingPromptTurn(record) === undefined ? undefined : "prompts-differ";
  return [{ kind: "pair", prompt, context, chosen: answer, rejected, margin: record.margin, model, dropped }];
}

const UNKNOWN_MODEL = "unknown";

export function readGenerationRow(row: Json, shape: Shape, defaultModel = UNKNOWN_MODEL): Item[] {
  const generation = divide(exampleOf(recordOf(row, shape)));
  const line = isObject(row) ? row : {};
  // Only in our own journal is a column such as `reasoning` known to be part of the answer.
  const isJournal = line.format_version !== undefined && typeof line.completion === "string";
  const answer = isJournal ? answerOf(line.completion as string, turnFieldsOf(line)) : generation.answer;
  const model = modelOf(row) ?? defaultModel;
  return [{ kind: "generation", ...generation, answer, model, isCutOff: isCutOff(line.finish_reason) }];
}
