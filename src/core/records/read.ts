import type { Problem } from "../../contracts/problem";
import { isObject, type Json, numberOf } from "../../json/value";
import type { Origin } from "./drafts";
import { readPreference } from "./preference";
import type { Completion, Conversation, DataRecord, Message } from "./record";
import { RowFault, wrongKind } from "./row-fault";
import { RowReader } from "./row-reader";
import type { Shape } from "./shape";
import { readTokenized } from "./tokenized";
import { holdsTurns } from "./turns";

export type RecordOutcome =
  /** `mends`: what was read leniently here, and a trainer would not read so. */
  { record: DataRecord; mends: string[] } | { problem: Omit<Problem, "at">; path?: string };

/**
 * A clean `messages` row passes its own objects through, so a caller must not change a record.
 * `origins` is filled with where each message stands in the row.
 */
export function toRecord(value: Json, shape: Shape, origins?: Map<Message, Origin>): RecordOutcome {
  const row = new RowReader(value, shape, origins);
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
    case "anthropic":
    case "bedrock":
    case "swift":
    case "gemini":
    case "openai_responses":
      if (row.has("rejected")) throw strayPair(row);
      return row.conversation(row.allTurns());
    case "alpaca":
    case "user_assistant":
      return row.conversation(row.allTurns());
    case "prompt_completion":
      return readCompletion(row);
    case "chat_prompt_completion":
      return readChatCompletion(row);
    case "prompt_only":
      return readPrompt(row);
    case "text":
      return row.withMedia({ kind: "text", text: row.text("text") });
    case "preference":
    case "openai_preference":
    case "sharegpt_preference":
    case "transcript_preference":
    case "swift_preference":
    case "gemini_preference":
    case "bedrock_preference":
      return readPreference(row);
    case "unpaired_preference":
      return { kind: "unpaired", example: readLabelledExample(row), label: readLabel(row) };
    case "tokenized":
      return readTokenized(row);
  }
}

function strayPair(row: RowReader): RowFault {
  const path = row.pathOf("rejected");
  const message = `"${path}" makes this row a preference pair, and most rows are plain conversations.`;
  return new RowFault(path, message, "Keep pairs in a file of their own.");
}

function readPrompt(row: RowReader): Conversation {
  const { columns } = row.shape;
  const turns = columns.user
    ? [...row.history(), ...row.turnsOrText("user", "user")]
    : row.turnsOrText(columns.messages ? "messages" : "prompt", "user");
  return { ...row.conversation(turns, turns.length), isPromptOnly: true };
}

function readCompletion(row: RowReader): Completion {
  return row.withMedia({ kind: "completion", prompt: row.text("prompt"), completion: row.text("completion") });
}

function readChatCompletion(row: RowReader): Conversation {
  const prompt = row.turnsOrText("prompt", "user");
  return row.conversation([...prompt, ...row.turnsOrText("completion", "assistant")], prompt.length);
}

function readLabelledExample(row: RowReader): Conversation | Completion {
  if (row.shape.columns.prompt)
    return holdsTurns(row.get("prompt")) || holdsTurns(row.get("completion"))
      ? readChatCompletion(row)
      : readCompletion(row);
  // The label judges the last answer alone.
  const messages = row.allTurns();
  return row.conversation(messages, messages.length - 1);
}

function readLabel(row: RowReader): boolean {
  const value = row.get("label");
  if (typeof value === "boolean") return value;
  const text = typeof value === "string" ? value.trim().toLowerCase() : String(numberOf(value));
  if (!/^(true|false|1|0)$/.test(text)) throw wrongKind(row.pathOf("label"), value, "true or false");
  return text === "true" || text === "1";
}
