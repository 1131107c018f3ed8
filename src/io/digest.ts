import { createHash } from "node:crypto";

/** A short name for plain data, for cache keys and for telling whether two parts belong together. */
export function digestOf(value: unknown): string {
  const text = JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item));
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}
