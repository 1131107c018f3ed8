import { stringifyJson } from "../../json/stringify";
import { entriesOf, isObject, type Json, numberOf } from "../../json/value";
import type { Message, Preference } from "./record";
import { RowFault, wrongKind } from "./row-fault";
import type { RowReader } from "./row-reader";
import { isTranscript, readTranscript } from "./transcript";
import { holdsTurns, ROLE_ALIASES } from "./turns";

export function readPreference(row: RowReader): Preference {
  const preference = readPair(row);
  const cell = row.has("margin") ? row.get("margin") : undefined;
  const margin = typeof cell === "string" ? Number(cell) : numberOf(cell);
  if (margin !== undefined && Number.isFinite(margin)) preference.margin = margin;
  return preference;
}

function readPair(row: RowReader): Preference {
  switch (row.shape.name) {
    case "swift_preference":
      return readSwiftPair(row);
    case "gemini_preference":
      return readGeminiPair(row);
    case "bedrock_preference":
      return readBedrockPair(row);
    default:
      return isPlainText(row) ? readTextPair(row) : readChatPair(row);
  }
}

function pairOf(row: RowReader, chosen: Message[], rejected: Message[], numPromptMessages: number): Preference {
  return {
    kind: "preference",
    chosen: row.conversation(chosen, numPromptMessages),
    rejected: row.conversation(rejected, numPromptMessages, "rejected"),
  };
}

/** The row's own turns are the chosen side. `rejected_response` replaces all that follows the user's last turn. */
function readSwiftPair(row: RowReader): Preference {
  const chosen = row.allTurns();
  const reader = row.has("rejected") ? row : row.with("rejected", ["rejected_response", "rejected_messages"]);
  const rejected = reader.turnsOrText("rejected", "assistant");
  if (rejected.some(({ role }) => role === "user")) return pairOf(row, chosen, rejected, sharedTurns(chosen, rejected));
  const prompt = chosen.slice(0, chosen.findLastIndex(({ role }) => role === "user") + 1);
  return pairOf(row, chosen, [...prompt, ...rejected], prompt.length);
}

/** Two answers to one prompt, of which `scoreOf` rates one higher. */
function rankedPair(
  row: RowReader,
  prompt: Message[],
  [list, path]: [Json[], string],
  scoreOf: (item: Json) => number | undefined,
  turnsOf: (item: Json, path: string) => Message[],
): Preference {
  const [first = Number.NaN, second = Number.NaN] = list.map(scoreOf);
  if (list.length !== 2 || !(first > second || second > first))
    throw new RowFault(path, `"${path}" is not one better and one worse answer.`, "Make it so, or drop the row.");
  const [chosen, rejected] = (first > second ? [0, 1] : [1, 0]).map((index) => [
    ...prompt,
    ...turnsOf(list[index], `${path}[${index}]`),
  ]);
  return pairOf(row, chosen, rejected, prompt.length);
}

function fieldOf(item: Json | undefined, key: string): Json {
  return (isObject(item) ? item[key] : undefined) ?? null;
}

function readGeminiPair(row: RowReader): Preference {
  return rankedPair(
    row,
    row.turns("messages"),
    [row.list("completion", "a list of scored completions"), row.pathOf("completion")],
    (item) => numberOf(fieldOf(item, "score")),
    (item, path) => row.turnAt(fieldOf(item, "completion"), `${path}.completion`),
  );
}

function readBedrockPair(row: RowReader): Preference {
  const turns = row.list("messages", "a list of turns");
  const path = `${row.pathOf("messages")}[${Math.max(turns.length - 1, 0)}].candidates`;
  const candidates = fieldOf(turns.at(-1), "candidates");
  if (!Array.isArray(candidates)) throw wrongKind(path, candidates ?? undefined, "a list of two answers");
  return rankedPair(
    row,
    turns.slice(0, -1).flatMap((turn, index) => row.turnAt(turn, `${row.pathOf("messages")}[${index}]`)),
    [candidates, path],
    (item) => Number(fieldOf(item, "preferenceLabel") === "preferred"),
    (item, at) => row.turnAt({ role: "assistant", content: fieldOf(item, "content") }, at),
  );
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
    chosen: row.withMedia({ kind: "completion", prompt, completion: chosen.slice(start) }),
    rejected: row.withMedia({ kind: "completion", prompt, completion: rejected.slice(start) }),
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
    return isWritten
      ? readTranscript(value).map((turn) => row.placed(turn, row.pathOf(field)))
      : row.turnsOrText(field, "assistant");
  });
  // A side that opens with the user's or the system's turn holds the prompt already.
  const isWhole = ([{ role }]: Message[]): boolean =>
    ["user", "system", "developer"].includes(ROLE_ALIASES.get(role.toLowerCase()) ?? role);
  const prompt = isWhole(chosen) && isWhole(rejected) ? contextBefore(row, chosen) : readPrompt(row);
  const [a, b] = [chosen, rejected].map((side) =>
    isWhole(side) && !(isWhole(chosen) && isWhole(rejected)) ? side : [...prompt, ...side],
  );
  const numPromptMessages = isWhole(chosen) || isWhole(rejected) ? sharedTurns(a, b) : prompt.length;
  return pairOf(row, a, b, numPromptMessages);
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
