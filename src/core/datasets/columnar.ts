// What the Parquet and Arrow readers share.
import { isUtf8 } from "node:buffer";
import { InputError, messageOf } from "../../contracts/errors";
import type { Problem } from "../../contracts/problem";
import { JsonSyntaxError, parseJson } from "../../json/parse";
import { stringifyJson } from "../../json/stringify";
import {
  Bytes,
  entriesOf,
  float,
  isObject,
  type Json,
  type JsonObject,
  mayBeReordered,
  objectOf,
} from "../../json/value";
import type { Row } from "./dataset";
import type { PlanOptions } from "./file-reader";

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

/** Arrow's own limit for nested types. */
export const MAX_TABLE_DEPTH = 64;

/** `fault` says what is wrong with the file. `asDamage` makes a problem of it. */
export function check(isSound: unknown, fault: string): asserts isSound {
  if (!isSound) throw new Error(fault);
}

export interface ColumnChoice {
  /** The indexes of the columns to decode. */
  wanted: number[];
  /** Rows hold null for the other columns. */
  hasAllNames: boolean;
}

export function chooseColumns(names: string[], { columns, isSample = false }: PlanOptions): ColumnChoice {
  const keyOf = (name: string): string => name.trim().toLowerCase();
  const keys = columns && new Set(columns.map(keyOf));
  return { wanted: [...names.keys()].filter((index) => keys?.has(keyOf(names[index])) ?? true), hasAllNames: isSample };
}

/** Builds objects with these keys, but for those whose reader gives `undefined`. */
export function objectBuilder(
  names: string[],
  readers: ((index: number) => Json | undefined)[],
): (index: number) => JsonObject {
  if (names.some((name) => mayBeReordered(name) || name === "__proto__")) {
    return (index) => {
      const entries = names.map((name, place) => [name, readers[place](index)] as const);
      return objectOf(entries.filter((entry): entry is [string, Json] => entry[1] !== undefined));
    };
  }
  return (index) => {
    const object: JsonObject = {};
    for (let place = 0; place < names.length; place++) {
      const value = readers[place](index);
      if (value !== undefined) object[names[place]] = value;
    }
    return object;
  };
}

export function keyText(key: Json): string {
  return typeof key === "string" ? key : key instanceof Bytes ? key.toJSON() : stringifyJson(key);
}

export function integerValue(value: bigint): number | bigint {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : value;
}

/** Bytes hold the digits as a big-endian integer. */
export function decimalValue(value: Buffer | number | bigint, precision: number, scale: number): Json {
  const digits = String(
    typeof value === "object" ? BigInt.asIntN(8 * value.length, BigInt(`0x0${value.toString("hex")}`)) : value,
  );
  check(digits.replace("-", "").length <= precision, "a decimal has too many digits");
  return float(Number(`${digits}e${-scale}`));
}

export function textValue(bytes: Buffer, start: number, end: number): string {
  const text = bytes.toString("utf8", start, end);
  check(!text.includes("\ufffd") || isUtf8(bytes.subarray(start, end)), "a string is not UTF-8");
  return text;
}

/** Older writers do not mark text as such. The start of an image is enough to tell that it is none. */
export function binaryValue(bytes: Buffer): string | Bytes {
  const mayBeText = bytes[0] < 0x80 || (bytes[0] >= 0xc2 && bytes[0] <= 0xf4) || bytes.length === 0;
  return mayBeText && isUtf8(bytes) ? bytes.toString() : new Bytes(bytes);
}

export function uuidValue(bytes: Buffer): string {
  return bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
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

/** Null for what lies outside the range of dates. */
export function timestampValue(ticks: bigint, ticksPerSecond: number): string | null {
  const [scaled, divisor] = [ticks * 1000n, BigInt(ticksPerSecond)];
  return new Date(Number(scaled / divisor) - (scaled % divisor < 0n ? 1 : 0)).toJSON();
}

export function dateValue(days: number): string | null {
  return new Date(days * 86_400_000).toJSON()?.split("T")[0] ?? null;
}

/** A time of day as Python's `isoformat` writes it, with nanoseconds where it has any. */
export function timeValue(ticks: number, ticksPerSecond: number): string {
  check(ticks >= 0 && ticks <= 86_400 * ticksPerSecond, "a time lies outside the day");
  const seconds = Math.floor(ticks / ticksPerSecond);
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  const nanoseconds = String((ticks % ticksPerSecond) * (1e9 / ticksPerSecond)).padStart(9, "0");
  const clock = parts.map((part) => String(part).padStart(2, "0")).join(":");
  return `${clock}.${nanoseconds}`.replace(/\.0{9}$|000$/, "");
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
      fix: "Train from the original JSONL, or let Tokenloom convert that to Parquet: it stores such objects as JSON.",
      at: { ...at, path },
    };
  }
  return undefined;
}
