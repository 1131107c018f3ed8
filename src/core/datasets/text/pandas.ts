// The layouts of `DataFrame.to_json` that do not store a row as an object in a list.
import { tryParseJson } from "../../../json/cell";
import { stringifyJson } from "../../../json/stringify";
import { entriesOf, field, isObject, type Json, type JsonObject, keysOf, objectOf } from "../../../json/value";
import type { ConvertedFile } from "../file-reader";
import { MAX_ROW_SIZE_IN_BYTES } from "../limits";
import { HEAD_SIZE_IN_BYTES, type TextFile } from "./text-file";

/** The start of the orients `columns`, `index` and `split`. */
const FRAME = /^\s*\{\s*("(?:[^"\\]|\\.){0,200}"\s*:\s*\{\s*"\d+"\s*:|"\d+"\s*:\s*\{|"columns"\s*:\s*\[)/;

export async function frameAsRows(text: TextFile): Promise<ConvertedFile | undefined> {
  const head = (await text.head(HEAD_SIZE_IN_BYTES)).bytes.toString("latin1");
  if (!FRAME.test(head) || /\}\s*\n\s*\{/.test(head)) return undefined;
  const { bytes, isWhole } = await text.head(MAX_ROW_SIZE_IN_BYTES);
  const frame = isWhole ? tryParseJson(bytes.toString()) : undefined;
  const rows = isObject(frame) ? rowsOf(frame) : undefined;
  return rows && { bytes: Buffer.from(`[\n${rows.map((row) => stringifyJson(row)).join(",\n")}\n]`), warnings: [] };
}

function rowsOf(frame: JsonObject): Json[] | undefined {
  const [columns, data] = [field(frame, "columns"), field(frame, "data")];
  if (Array.isArray(columns) && Array.isArray(data)) {
    if (!data.every((cells) => Array.isArray(cells) && cells.length === columns.length)) return undefined;
    return (data as Json[][]).map((cells) => objectOf(cells.map((cell, index) => [String(columns[index]), cell])));
  }
  const entries = entriesOf(frame);
  if (!entries.every((entry): entry is [string, JsonObject] => isObject(entry[1]))) return undefined;
  const isIndex = (keys: string[]): boolean => keys.every((key) => /^\d+$/.test(key));
  const index = [...new Set(entries.flatMap(([, column]) => keysOf(column)))];
  if (isIndex(index))
    return index.map((key) => objectOf(entries.map(([name, column]) => [name, field(column, key) ?? null])));
  return isIndex(keysOf(frame)) ? entries.map(([, row]) => row) : undefined;
}
