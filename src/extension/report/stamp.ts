import { readdir, stat } from "node:fs/promises";
import { isAbsolute, join } from "node:path";

/** A folder may be a whole checkout, and a stamp must stay cheap. */
const MOST_ENTRIES = 500;

/** Changes whenever a local file does, or a file in a folder. For a glob or a remote source it never does. */
export async function stampOf(source: string | undefined): Promise<string> {
  if (!source || !isAbsolute(source)) return "";
  const paths = [source];
  let [sizeInBytes, newestInMs] = [0, 0];
  for (let index = 0; index < Math.min(paths.length, MOST_ENTRIES); index++) {
    const path = paths[index];
    const entry = await stat(path).catch(() => undefined);
    if (entry?.isDirectory()) {
      const names = await readdir(path).catch(() => []);
      for (const name of names.sort()) if (!name.startsWith(".")) paths.push(join(path, name));
    } else if (entry) {
      sizeInBytes += entry.size;
      newestInMs = Math.max(newestInMs, entry.mtimeMs);
    }
  }
  return `${paths.length}:${sizeInBytes}@${newestInMs}`;
}
