import { stringifyJson } from "../../json/stringify";
import { entriesOf, numberOf } from "../../json/value";
import type { Message, Preference } from "./record";
import type { RowReader } from "./row-reader";
import { holdsTurns } from "./shape";
import { isTranscript, readTranscript } from "./turns";

export function readPreference(row: RowReader): Preference {
  const preference = isPlainText(row) ? readTextPair(row) : readChatPair(row);
  const cell = row.has("margin") ? row.get("margin") : undefined;
  const margin = typeof cell === "string" ? Number(cell) : numberOf(cell);
  if (margin !== undefined && Number.isFinite(margin)) preference.margin = margin;
  return preference;
}

function isPlainText(row: RowReader): boolean {
  if (row.shape.name !== "preference" || row.shape.columns.instruction || row.shape.hasSystemColumn) return false;
  return !(["prompt", "chosen", "rejected"] as const).some((field) => holdsTurns(row.get(field)));
}

function readTextPair(row: RowReader): Preference {
  const [chosen, rejected] = [row.text("chosen"), row.text("rejected")];
  const isExplicit = row.shape.columns.prompt !== undefined || row.has("prompt");
  const start = isExplicit ? 0 : sharedTextLength(chosen, rejected);
  const prompt = isExplicit ? row.text("prompt") : chosen.slice(0, start);
  return {
    kind: "preference",
    chosen: { kind: "completion", prompt, completion: chosen.slice(start) },
    rejected: { kind: "completion", prompt, completion: rejected.slice(start) },
  };
}

/** As TRL's `extract_prompt`: the common start, less a last space, which belongs to the next token. */
function sharedTextLength(a: string, b: string): number {
  if (a === b) return 0;
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return /[ \ud800-\udbff]/.test(a[length - 1] ?? "") ? length - 1 : length;
}

function readChatPair(row: RowReader): Preference {
  const [chosen, rejected] = (["chosen", "rejected"] as const).map((field) => {
    const value = row.get(field);
    const isWritten = row.shape.name === "transcript_preference" && isTranscript(value);
    return isWritten ? readTranscript(value) : row.turnsOrText(field, "assistant");
  });
  // A side that opens with the user's or the system's turn holds the prompt already.
  const isWhole = (side: Message[]): boolean => ["user", "system", "developer"].includes(side[0].role);
  const prompt = isWhole(chosen) && isWhole(rejected) ? contextBefore(row, chosen) : readPrompt(row);
  const [a, b] = [chosen, rejected].map((side) =>
    isWhole(side) && !(isWhole(chosen) && isWhole(rejected)) ? side : [...prompt, ...side],
  );
  const numPromptMessages = isWhole(chosen) || isWhole(rejected) ? sharedTurns(a, b) : prompt.length;
  return {
    kind: "preference",
    chosen: row.conversation(a, numPromptMessages),
    rejected: row.conversation(b, numPromptMessages),
  };
}

function readPrompt(row: RowReader): Message[] {
  return row.shape.columns.instruction ? row.instructionTurns() : row.turnsOrText("prompt", "user");
}

/** The prompt's turns that a whole side does not repeat, such as a system turn. */
function contextBefore(row: RowReader, side: Message[]): Message[] {
  if (!holdsTurns(row.get("prompt"))) return [];
  const prompt = row.turnsOrText("prompt", "user");
  const start = prompt.findIndex((turn) => isSameTurn(turn, side[0]));
  if (start >= 0) return prompt.slice(0, start);
  return prompt.at(-1)?.role === "user" ? [] : prompt;
}

/** Each side keeps at least its last turn as its answer. */
function sharedTurns(a: Message[], b: Message[]): number {
  let count = 0;
  while (count < Math.min(a.length, b.length) - 1 && isSameTurn(a[count], b[count])) count++;
  return count;
}

function isSameTurn(a: Message, b: Message): boolean {
  const covers = (one: Message, other: Message): boolean =>
    entriesOf(one).every(
      ([key, value]) => value === other[key] || stringifyJson(value) === stringifyJson(other[key] ?? null),
    );
  return covers(a, b) && covers(b, a);
}
