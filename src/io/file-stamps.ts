// The one way to tell that a file has changed. Every cache, warm process and "stale" mark stands on it.
import { statSync } from "node:fs";

/** The coarsest time stamps in use (FAT's). A file changed within it could change again and keep its times. */
const CLOCK_GRAIN_IN_MS = 2000;

/** Stamps by path. That of a file that is not there is empty, so that its arrival is a change too. */
export type FileStamps = Record<string, string>;

function look(path: string): { stamp: string; changedInMs: number } {
  try {
    const { size, ino, mtimeMs, ctimeMs, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
    return { stamp: [size, ino, mtimeNs, ctimeNs].join(), changedInMs: Math.max(Number(mtimeMs), Number(ctimeMs)) };
  } catch {
    return { stamp: "", changedInMs: Infinity };
  }
}

export const stampOf = (path: string): string => look(path).stamp;

/** For a stamp that is stored in place of the content. A file that has only just changed has none, and must be read. */
export function settledStamp(path: string): string | undefined {
  const { stamp, changedInMs } = look(path);
  return Date.now() - changedInMs > CLOCK_GRAIN_IN_MS ? stamp : undefined;
}

export function areCurrent(stamps: FileStamps): boolean {
  return Object.entries(stamps).every(([path, stamp]) => stampOf(path) === stamp);
}
