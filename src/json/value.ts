/**
 * JSON values as Python sees them. A whole `number` is an int and any other is a float; the three things that
 * `JSON.parse` loses have forms of their own: `WholeFloat`, `bigint`, and the order that `keysOf` gives.
 * Rows of Parquet and Arrow may also hold `Bytes`.
 */
export type Json = null | boolean | string | number | bigint | WholeFloat | Bytes | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json | undefined;
}

/** A float with no fraction, such as `1.0`, `-0.0` or `1e22`. */
export class WholeFloat {
  constructor(readonly value: number) {}
}

/** Binary data that is no text, such as an image: a view of its file's bytes, not a copy. In JSON it is Base64. */
export class Bytes {
  constructor(readonly bytes: Buffer) {}

  /** Its type in Python, as a template reports it. */
  get typeName(): string {
    return "bytes";
  }

  toJSON(): string {
    return this.bytes.toString("base64");
  }
}

export function float(value: number): number | WholeFloat {
  return Number.isInteger(value) ? new WholeFloat(value) : value;
}

/** Any kind of number as a JavaScript number, and `undefined` for what is no number. */
export function numberOf(value: Json | undefined): number | undefined {
  if (typeof value === "number") return value;
  if (typeof value === "bigint") return Number(value);
  return value instanceof WholeFloat ? value.value : undefined;
}

export function isObject(value: unknown): value is JsonObject {
  if (typeof value !== "object" || value === null) return false;
  return !Array.isArray(value) && !(value instanceof WholeFloat) && !(value instanceof Bytes);
}

// JavaScript lists integer-like keys first, so objects that have one carry their true order.
const KEY_ORDER = Symbol("key order");
type Ordered = JsonObject & { [KEY_ORDER]?: string[] };

export function mayBeReordered(key: string): boolean {
  const first = key.charCodeAt(0);
  return first >= 0x30 && first <= 0x39;
}

export function keysOf(object: JsonObject): string[] {
  return (object as Ordered)[KEY_ORDER] ?? Object.keys(object);
}

export function entriesOf(object: JsonObject): [string, Json][] {
  const entries: [string, Json][] = [];
  for (const key of keysOf(object)) {
    const value = object[key];
    if (value !== undefined) entries.push([key, value]);
  }
  return entries;
}

/** An own field. Users choose the keys, and `row["constructor"]` would be a host object. */
export function field(object: JsonObject, key: string): Json | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Builds an object that keeps the order of its entries. As in Python, a repeated key keeps its first place. */
export function objectOf(entries: readonly (readonly [string, Json])[]): JsonObject {
  const object: JsonObject = Object.fromEntries(entries);
  if (entries.some(([key]) => mayBeReordered(key))) {
    Object.defineProperty(object, KEY_ORDER, { value: [...new Set(entries.map(([key]) => key))] });
  }
  return object;
}

/** The kind of a value in words, for messages: "a list", "null". */
export function kindOf(value: Json | undefined): string {
  if (value === undefined) return "missing";
  if (value === null) return "null";
  if (typeof value === "string") return "a string";
  if (typeof value === "boolean") return "a boolean";
  if (Array.isArray(value)) return "a list";
  if (value instanceof Bytes) return "bytes";
  return isObject(value) ? "an object" : "a number";
}
