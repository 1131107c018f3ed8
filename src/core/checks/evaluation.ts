import { InputError } from "../../contracts/errors";
import { isObject, type Json } from "../../json/value";
import { type Column, columnAt, nestedColumn, spellingOf, valueAt } from "../records/column";
import { contentText } from "../records/content";
import { listed, namesIn } from "../records/mapping";
import { toRecord } from "../records/read";
import { examplesOf, type Message } from "../records/record";
import { detectShape, type Shape } from "../records/shape";
import { passagesOf } from "./passages";

/** Where benchmarks keep their questions, the likeliest first. */
const PROMPT_KEYS = [
  "question",
  "problem",
  "prompt",
  "query",
  "instruction",
  "turns",
  "input",
  "ctx",
  "goal",
  "sentence",
  "text",
];

/** How to get the prompt out of an evaluation set's row: the named column, a known shape, or a usual column. */
export function promptReader(sample: Json[], file: string, field?: string): (row: Json) => string | undefined {
  const rows = sample.filter(isObject);
  const ownKey = (key: string): string | undefined => rows.map((row) => spellingOf(row, key)).find(Boolean);
  const shape = field === undefined ? knownShape(sample) : undefined;
  if (shape && shape.name !== "text" && shape.name !== "tokenized") return (row) => firstPrompt(row, shape);
  const key = field === undefined ? PROMPT_KEYS.map(ownKey).find(Boolean) : ownKey(field);
  const column: Column | undefined =
    key !== undefined ? columnAt(key) : field === undefined ? undefined : nestedColumn(field);
  if (column && rows.some((row) => textOf(valueAt(row, column))?.trim())) return (row) => textOf(valueAt(row, column));
  const looked = field ?? key;
  throw new InputError({
    code: "unknown-shape",
    message: `The evaluation set has no prompts${looked === undefined ? "" : ` in "${looked}"`}. Its columns are ${listed(namesIn(rows))}.`,
    fix: "Name the column of the prompts.",
    action: { kind: "set-option", option: "againstField" },
    at: { file },
  });
}

function knownShape(sample: Json[]): Shape | undefined {
  try {
    return sample.length > 0 ? detectShape(sample) : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Later turns, such as "Can you say that in fewer words?", are common to all chats. */
function firstPrompt(row: Json, shape: Shape): string | undefined {
  const outcome = toRecord(row, shape);
  if ("problem" in outcome) return shape.columns.prompt && textOf(valueAt(row, shape.columns.prompt));
  return passagesOf(examplesOf(outcome.record)[0]).find(({ role }) => role === "user")?.text;
}

function textOf(value: Json | undefined): string | undefined {
  if (typeof value === "string") return value;
  if (!Array.isArray(value)) return undefined;
  const first = value.find((item) => typeof item === "string" || (isObject(item) && item.role === "user"));
  return isObject(first) ? contentText(first as Message) : textOf(first);
}
