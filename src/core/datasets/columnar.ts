// What the Parquet and Arrow readers share.
import { isUtf8 } from "node:buffer";
import { InputError, messageOf } from "../../contracts/errors";
import type { Problem } from "../../contracts/problem";
import { asBuffer } from "../../io/bytes";
import { JsonSyntaxError, parseJson } from "../../json/parse";
import { entriesOf, isObject, type Json } from "../../json/value";
import type { Row } from "./dataset";

export function damagedFile(file: string, format: string, cause: string): InputError {
  const message = `The ${format} file ${cause}.`;
  return new InputError({ code: "damaged-file", message, fix: "Download or write it again.", at: { file } });
}

/** The libraries throw plain errors for bytes that they cannot decode. Errors of the system stay what they are. */
export function asDamage(error: unknown, file: string, format: string): unknown {
  const isOfDecoder =
    error instanceof Error && /^(Range|Type|Syntax|Runtime)?Error$/.test(error.name) && !("syscall" in error);
  return isOfDecoder
    ? damagedFile(file, format, `is damaged, or uses a feature that is not supported (${messageOf(error)})`)
    : error;
}

export function integerValue(value: bigint): number | bigint {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : value;
}

/** Older writers do not mark text as such. What is no text becomes Base64. */
export function binaryValue(bytes: Uint8Array): string {
  return asBuffer(bytes).toString(isUtf8(bytes) ? "utf8" : "base64");
}

/** Nothing checks what is written to a JSON column. What is no JSON stays a string. */
export function jsonValue(text: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof JsonSyntaxError) return text;
    throw error;
  }
}

export function timestampValue(date: Date): string | null {
  return Number.isNaN(date.getTime()) ? null : date.toISOString();
}

/** The names of the objects whose keys differ from tool to tool. */
export const TOOL_STRUCTS = ["arguments", "properties"];

function filledNull(value: Json | undefined, path: string, isToolStruct: boolean): string | undefined {
  const children: [string, Json, boolean][] = Array.isArray(value)
    ? value.map((item, index) => [`${path}[${index}]`, item, false])
    : (isObject(value) ? entriesOf(value) : []).map(([key, item]) => [
        path ? `${path}.${key}` : key,
        item,
        TOOL_STRUCTS.includes(key),
      ]);
  for (const [childPath, child, isChildToolStruct] of children) {
    const found = child === null && isToolStruct ? childPath : filledNull(child, childPath, isChildToolStruct);
    if (found) return found;
  }
  return undefined;
}

/** A table gives every object the keys of all the others. */
export function filledNullsWarning(sample: Row[]): Problem | undefined {
  for (const { at, value } of sample) {
    const path = filledNull(value, "", false);
    if (!path) continue;
    return {
      code: "filled-nulls",
      severity: "warning",
      message:
        "Tools or their arguments hold nulls, as when Arrow gives each object the keys of all others. The model learns to write them.",
      fix: "Train from the original JSONL, or write the Parquet file with tokenloom convert, which stores such objects as JSON.",
      at: { ...at, path },
    };
  }
  return undefined;
}
