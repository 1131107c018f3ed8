// A 64-bit hash of a record that ignores the order of keys and null fields, where those cannot reach the model.
import { Bytes, type JsonObject, keysOf, WholeFloat } from "../../../json/value";
import { mix } from "../words";

/** The two halves of the last hash, so that a call allocates nothing. */
export const lastHash = new Int32Array(2);

/** Templates print what these hold as JSON, with its nulls and in its order. */
const PRINTED_WHOLE = new Set(["arguments", "tools", "documents", "content"]);

export function hashValue(value: unknown, isPrinted = false): void {
  if (typeof value === "string") hashText(value, 1);
  else if (typeof value !== "object" || value === null) hashText(String(value), 2);
  else if (value instanceof WholeFloat) hashText(String(value.value), 3);
  else if (Array.isArray(value)) hashList(value, isPrinted);
  else if (value instanceof Bytes) hashText(value.bytes.toString("latin1"), 8);
  else if (isPrinted && !isContentPart(value))
    hashList(
      keysOf(value as JsonObject).flatMap((key) => [key, (value as JsonObject)[key]]),
      true,
      9,
    );
  else hashObject(value as Record<string, unknown>);
}

function isContentPart(value: object): boolean {
  return "type" in value && value.type === "text";
}

function hashText(text: string, seed: number): void {
  let low = mix(seed + 4 * text.length);
  let high = mix(low + 1);
  for (let index = 0; index < text.length; index += 2) {
    const pair = text.charCodeAt(index) | (index + 1 < text.length ? text.charCodeAt(index + 1) << 16 : 0);
    low = Math.imul(low ^ pair, 0x9e3779b1);
    low ^= low >>> 15;
    high = Math.imul(high + pair, 0x85ebca6b);
    high ^= high >>> 13;
  }
  lastHash[0] = low;
  lastHash[1] = high;
}

function hashList(items: unknown[], isPrinted: boolean, seed = 4): void {
  let low = seed;
  let high = 5;
  for (const item of items) {
    if (typeof item === "number" && (item | 0) === item) lastHash.fill(item);
    else hashValue(item, isPrinted);
    low = mix(low ^ lastHash[0]) + 1;
    high = mix(high + lastHash[1]) ^ 0x5bd1e995;
  }
  lastHash[0] = low;
  lastHash[1] = high;
}

function hashObject(object: Record<string, unknown>): void {
  let low = 6;
  let high = 7;
  for (const key in object) {
    if (object[key] === null || object[key] === undefined) continue;
    hashText(key, 0);
    const keyLow = lastHash[0];
    const keyHigh = lastHash[1];
    hashValue(object[key], PRINTED_WHOLE.has(key));
    low = (low + mix(keyLow ^ lastHash[0])) | 0;
    high = (high + mix(keyHigh + lastHash[1])) | 0;
  }
  lastHash[0] = low;
  lastHash[1] = high;
}

export function isSameValue(a: unknown, b: unknown): boolean {
  hashValue(a);
  const [low, high] = lastHash;
  hashValue(b);
  return low === lastHash[0] && high === lastHash[1];
}
