// `datasets` gives every row of a file the same keys and types, so a row's text can depend on the other rows.
import {
  entriesOf,
  field,
  float,
  isObject,
  type Json,
  type JsonObject,
  keysOf,
  numberOf,
  objectOf,
} from "../../../json/value";
import { crash, refuse } from "../failure";
import type { Entry } from "./entry";

/** `mixed` is a place that holds values of two kinds, which Arrow cannot load. */
export type ColumnType =
  "null" | "boolean" | "int" | "float" | "string" | "date" | "mixed" | { item: ColumnType } | Struct;
type Struct = { fields: [string, ColumnType][] };

/** Enough for any key that is not rare. A row with a key that these lack is refused. */
const MAX_ROWS = 20_000;

const isStruct = (type: ColumnType | undefined): type is Struct => typeof type === "object" && "fields" in type;

export function typeAt(type: ColumnType | undefined, key: string | undefined): ColumnType | undefined {
  if (typeof type !== "object") return undefined;
  return "item" in type ? typeAt(type.item, key) : type.fields.find(([name]) => name === key)?.[1];
}

function scalarType(value: Json): ColumnType {
  if (typeof value === "boolean") return "boolean";
  if (numberOf(value) === undefined) return "string";
  return typeof value === "bigint" || Number.isInteger(value) ? "int" : "float";
}

const DATE = /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])([T ]\d\d(:\d\d){0,2}(Z|[+-]\d\d(:?\d\d)?)?)?$/;

function widened(type: ColumnType, value: Json, findsDates: boolean): ColumnType {
  if (value === null || type === "mixed") return type;
  if (Array.isArray(value)) {
    if (type !== "null" && !(typeof type === "object" && "item" in type)) return "mixed";
    return {
      item: value.reduce<ColumnType>((sum, item) => widened(sum, item, findsDates), type === "null" ? type : type.item),
    };
  }
  if (isObject(value)) {
    if (type !== "null" && !isStruct(type)) return "mixed";
    const fields = new Map(type === "null" ? [] : type.fields);
    for (const [key, inner] of entriesOf(value)) fields.set(key, widened(fields.get(key) ?? "null", inner, findsDates));
    return { fields: [...fields] };
  }
  const own = findsDates && typeof value === "string" && DATE.test(value) ? "date" : scalarType(value);
  if (type === "null" || type === own) return own;
  if ([type, own].every((it) => it === "date" || it === "string")) return "string";
  return [type, own].every((it) => it === "int" || it === "float") ? "float" : "mixed";
}

/** The type of a dataset's rows. Only the OpenAI format prints objects, so the others stop once they have their keys. */
export async function rowType(rows: AsyncIterable<Json>, entry: Entry): Promise<ColumnType> {
  const { formatting, columns, tags, fileType } = entry;
  const { prompt, query, response, history, messages, ...common } = columns;
  const keys = [
    ...Object.values(common),
    ...(formatting === "alpaca" ? [prompt, query, response, history] : [messages]),
  ];
  let type: ColumnType = "null";
  let numRows = 0;
  for await (const row of rows) {
    if (isObject(row)) type = widened(type, row, fileType === "jsonl");
    if (++numRows === MAX_ROWS) break;
    if (formatting === "openai" || !keys.every((key) => !key || typeAt(type, key))) continue;
    if (formatting === "alpaca" || [tags.role, tags.content].every((key) => typeAt(typeAt(type, messages), key))) break;
  }
  return type;
}

/** A value as the trainer gets it: with null for each key that only other rows have, and whole numbers as floats. */
export function conformed(value: Json, type: ColumnType | undefined, path: string): Json {
  if (value === null || type === undefined) return value;
  if (type === "mixed")
    crash(`In this file ${path} holds values of several types, so it cannot be loaded.`, AS_STRING, path);
  if (type === "date")
    crash(`${path} is a date in every row, so it is loaded as a timestamp, which is not JSON.`, AS_STRING, path);
  if (typeof type === "string") {
    const own = Array.isArray(value) || isObject(value) ? undefined : scalarType(value);
    if (type === "float" && own === "int") return float(numberOf(value) as number);
    return own === type ? value : unseen(path);
  }
  if ("item" in type)
    return Array.isArray(value)
      ? value.map((item, index) => conformed(item, type.item, `${path}[${index}]`))
      : unseen(path);
  if (!isObject(value)) return unseen(path);
  const known = (object: JsonObject): number => type.fields.filter(([key]) => field(object, key) !== undefined).length;
  if (known(value) < keysOf(value).length) unseen(path);
  return objectOf(
    type.fields.map(([key, inner]) => [key, conformed(field(value, key) ?? null, inner, `${path}.${key}`)]),
  );
}

export const AS_STRING = "Keep tools and calls as JSON in strings, as the sharegpt formatting does.";

function unseen(path: string): never {
  const message = `${path} has a key or a type that the first ${MAX_ROWS} rows lack, which changes how all rows are loaded.`;
  return refuse(message, AS_STRING, path);
}
