// Tokenized data means something only under the tokenizer that made it, which its manifest names.
import { readFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join } from "node:path";

const MANIFEST = "tokenloom-manifest.json";
const BUILT_IN = "o200k_base with ChatML";

/** A Hub id, the last part of a path, or `null` for the built-in tokenizer. Nothing if the data has no such manifest. */
export async function tokenizerInManifest(data: string): Promise<string | null | undefined> {
  if (!isAbsolute(data)) return undefined;
  const isSplit = /^(train|validation|data-\d+-of-\d+\.arrow)$/.test(basename(data));
  const files = [
    join(data, MANIFEST),
    `${data.replace(/\.validation(?=\.\w+$)/, "")}.${MANIFEST}`,
    ...(isSplit ? [join(dirname(data), MANIFEST)] : []),
  ];
  for (const file of files) {
    const manifest = await readFile(file, "utf8")
      .then(JSON.parse)
      .catch(() => undefined);
    const name = manifest?.job === "tokenize" ? manifest.options?.tokenizer?.name : undefined;
    if (typeof name === "string") return name === BUILT_IN ? null : name;
  }
  return undefined;
}

/** The known tokenizer of that name, unless several have it. A Hub id needs no entry. */
export function tokenizerNamed(name: string, known: string[]): string | undefined {
  const matches = new Set(
    known.filter((source) => source === name || (isAbsolute(source) && basename(source) === name)),
  );
  return matches.size === 1 ? [...matches][0] : /^[\w.-]+\/[\w.@-]+$/.test(name) ? name : undefined;
}
