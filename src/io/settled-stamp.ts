import type { BigIntStats } from "node:fs";

/** The coarsest time stamps in use (FAT's). A file changed within it could change again and keep its times. */
const CLOCK_GRAIN_IN_MS = 2000;

/** Stays equal while a file's content does. A file that has only just changed has none, and must be read. */
export function settledStamp({ size, ino, mtimeMs, ctimeMs, mtimeNs, ctimeNs }: BigIntStats): string | undefined {
  const ageInMs = Date.now() - Math.max(Number(mtimeMs), Number(ctimeMs));
  return ageInMs > CLOCK_GRAIN_IN_MS ? [size, ino, mtimeNs, ctimeNs].join() : undefined;
}
