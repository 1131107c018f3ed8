import type { Problem } from "../../contracts/problem";
import { isObject, type Json, numberOf } from "../../json/value";
import { readPreference } from "./preference";
import type { Completion, Conversation, DataRecord, Tokenized } from "./record";
import { RowFault, wrongKind } from "./row-fault";
import { RowReader } from "./row-reader";
import { holdsTurns, type Shape } from "./shape";

export type RecordOutcome =
  /** `mends`: what was read leniently here, and a trainer would not read so. */
  { record: DataRecord; mends: string[] } | { problem: Omit<Problem, "at">; path?: string };

/** A clean `messages` row passes its own objects through, so a caller must not change a record. */
export function toRecord(value: Json, shape: Shape): RecordOutcome {
  const row = new RowReader(value, shape);
  try {
    if (!isObject(value) && (shape.columns.messages ?? shape.columns.text)?.path !== "")
      throw wrongKind("", value, "an object");
    const record = readRecord(row);
    return { record, mends: row.mends.length > 1 ? [...new Set(row.mends)] : row.mends };
  } catch (fault) {
    if (!(fault instanceof RowFault)) throw fault;
    const { message, fix, path } = fault;
    return { problem: { code: "invalid-row", severity: "error", message, fix }, ...(path === "" ? {} : { path }) };
  }
}

function readRecord(row: RowReader): DataRecord {
  switch (row.shape.name) {
    case "messages":
    case "sharegpt":
      return row.conversation(row.turns("messages"));
    case "alpaca":
      return row.conversation([...row.instructionTurns(), { role: "assistant", content: row.text("output") }]);
    case "user_assistant":
      return row.conversation([
        ...row.history(),
        { role: "user", content: row.text("user") },
        { role: "assistant", content: row.text("assistant") },
      ]);
    case "prompt_completion":
      return readCompletion(row);
    case "chat_prompt_completion":
      return readChatCompletion(row);
    case "text":
      return { kind: "text", text: row.text("text") };
    case "preference":
    case "openai_preference":
    case "sharegpt_preference":
    case "transcript_preference":
      return readPreference(row);
    case "unpaired_preference":
      return { kind: "unpaired", example: readLabelledExample(row), label: readLabel(row) };
    case "tokenized":
      return readTokenized(row);
  }
}

function readCompletion(row: RowReader): Completion {
  return { kind: "completion", prompt: row.text("prompt"), completion: row.text("completion") };
}

function readChatCompletion(row: RowReader): Conversation {
  const prompt = row.turnsOrText("prompt", "user");
  return row.conversation([...prompt, ...row.turnsOrText("completion", "assistant")], prompt.length);
}

function readLabelledExample(row: RowReader): Conversation | Completion {
  if (!row.shape.columns.messages)
    return holdsTurns(row.get("prompt")) || holdsTurns(row.get("completion"))
      ? readChatCompletion(row)
      : readCompletion(row);
  // The label judges the last answer alone.
  const messages = row.turns("messages");
  return row.conversation(messages, messages.length - 1);
}

function readLabel(row: RowReader): boolean {
  const value = row.get("label");
  if (typeof value === "boolean") return value;
  const text = typeof value === "string" ? value.trim().toLowerCase() : String(numberOf(value));
  if (!/^(true|false|1|0)$/.test(text)) throw wrongKind(row.pathOf("label"), value, "true or false");
  return text === "true" || text === "1";
}

const IGNORED_LABEL = -100;

function readTokenized(row: RowReader): Tokenized {
  const inputIds = readIds(row, "input_ids", 0);
  if (!row.has("labels") || !(Array.isArray(row.get("labels")) || /^\s*\[/.test(String(row.get("labels")))))
    return { kind: "tokenized", inputIds };
  const labels = readIds(row, "labels", IGNORED_LABEL);
  if (labels.length !== inputIds.length) {
    throw new RowFault(
      row.pathOf("labels"),
      `There are ${labels.length} labels for ${inputIds.length} token ids.`,
      "Give each token one label, with -100 where there is no loss.",
    );
  }
  return { kind: "tokenized", inputIds, labels };
}

function readIds(row: RowReader, field: "input_ids" | "labels", least: number): number[] {
  return row.list(field, "a list of token ids").map((item, index) => {
    const id = numberOf(item);
    if (id !== undefined && Number.isInteger(id) && id >= least && id < 2 ** 32) return id;
    const path = `${row.pathOf(field)}[${index}]`;
    throw new RowFault(path, `"${path}" is no token id.`, `Make it a whole number from ${least} up, or drop the row.`);
  });
}
