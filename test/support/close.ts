import { expect } from "vitest";

/** For `toEqual`: the same value, with every fraction allowed to differ by 1e-9. */
export function closeTo(value) {
  if (typeof value === "number") return expect.closeTo(value, 9);
  if (Array.isArray(value) || typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, closeTo(item)]));
}
