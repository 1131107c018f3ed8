import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { errorCode } from "./system-errors";

/** Makes a folder with its parents, and gives the outermost one that is new. */
export async function makeFolder(path: string): Promise<string | undefined> {
  try {
    return await mkdir(path, { recursive: true });
  } catch (error) {
    // A recursive mkdir reports a read-only or full disk as ENOENT. A plain one gives the true cause.
    if (errorCode(error) === "ENOENT") await mkdir(outermostMissing(path));
    throw error;
  }
}

function outermostMissing(path: string): string {
  const parent = dirname(path);
  return parent === path || existsSync(parent) ? path : outermostMissing(parent);
}
