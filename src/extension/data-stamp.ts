// A dataset's stamp changes with its files, and when a shard comes or goes. That of remote data never changes.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { globFiles } from "../io/glob";

/** A folder may be a whole checkout, and a stamp must stay cheap. */
const MOST_ENTRIES = 2000;

/** Of a file, the files in a folder, or a glob's matches. */
export async function dataStamp(source: string | undefined): Promise<string> {
  if (!source || !isAbsolute(source)) return "";
  return stampOfAll(existsSync(source) ? [source] : (await globFiles(source).catch(() => [])).sort());
}

async function stampOfAll(roots: string[]): Promise<string> {
  const paths = [...roots];
  const hash = createHash("sha256");
  for (let index = 0; index < Math.min(paths.length, MOST_ENTRIES); index++) {
    const path = paths[index];
    const entry = await stat(path).catch(() => undefined);
    if (entry?.isDirectory()) {
      const names = await readdir(path).catch(() => []);
      for (const name of names.sort()) if (!name.startsWith(".")) paths.push(join(path, name));
    } else if (entry) {
      hash.update(`${path}:${entry.size}@${entry.mtimeMs}\n`);
    }
  }
  return `${paths.length}:${hash.digest("base64")}`;
}
