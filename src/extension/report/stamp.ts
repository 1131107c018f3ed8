// A stamp changes whenever the local files behind a source do. That of a remote source never changes.
import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";
import { globFiles } from "../../io/glob";

/** A folder may be a whole checkout, and a stamp must stay cheap. */
const MOST_ENTRIES = 2000;

const BESIDE_A_TOKENIZER = [
  "tokenizer_config.json",
  "special_tokens_map.json",
  "added_tokens.json",
  "generation_config.json",
  "config.json",
  "chat_template.json",
  "chat_template.jinja",
  "additional_chat_templates",
];

/** Of a file, the files in a folder, or a glob's matches. */
export async function stampOf(source: string | undefined): Promise<string> {
  if (!source || !isAbsolute(source)) return "";
  return stampOfAll(existsSync(source) ? [source] : (await globFiles(source).catch(() => [])).sort());
}

/** A tokenizer's file is read together with the configs and templates beside it. */
export async function stampOfTokenizer(source: string | undefined): Promise<string> {
  if (!source || !isAbsolute(source) || !statSync(source, { throwIfNoEntry: false })?.isFile()) return stampOf(source);
  return stampOfAll([source, ...BESIDE_A_TOKENIZER.map((name) => join(dirname(source), name))]);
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
