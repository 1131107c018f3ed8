import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";

/** For a manifest: a Hub id whole, and of a path only its last part, which is the same on every machine. */
export function tokenizerName(source: string): string {
  return existsSync(source) ? basename(resolve(source)) : source;
}
