// A 64-bit hash of a record that ignores the order of keys, and keys whose value is null.
import { WholeFloat } from "../../../json/value";
import { mix } from "../words";

/** The two halves of the last hash, so that a call allocates nothing. */
export const lastHash = new Int32Array(2);

export function hashValue(value: unknown): void {
  if (typeof value === "string") hashText(value, 1);
  else if (typeof value !== "object" || value === null) hashText(String(value), 2);
  else if (value instanceof WholeFloat) hashText(String(value.value), 3);
  else if (Array.isArray(value)) hashList(value);
  else hashObject(value as Record<string, unknown>);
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

function hashList(items: unknown[]): void {
  let low = 4;
  let high = 5;
  for (const item of items) {
    if (typeof item === "number" && (item | 0) === item) lastHash.fill(item);
    else hashValue(item);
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
    hashValue(object[key]);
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
