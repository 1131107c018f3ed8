import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Control } from "../../contracts/job";
import { type Entry, TOKENIZER } from "./container";
import { Copier } from "./copy";
import { inflateTokenizer } from "./litertlm";

/** An entry's name is the bundle's to choose, so it may hold `..`, a drive or a Windows device. */
function fileNames(entries: Entry[]): string[] {
  const taken = new Set<string>();
  return entries.map(({ name, kind }) => {
    const plain = name.slice(-100).replace(/[^\w.-]|^\.|\.$/g, "_");
    const safe = /^(con|prn|aux|nul|com\d|lpt\d)?(\.|$)/i.test(plain) ? `_${plain}` : plain;
    const base = kind !== "tokenizer-json" ? safe : name === TOKENIZER ? "tokenizer.json" : `${safe}.json`;
    let unique = base;
    for (let copy = 2; taken.has(unique.toLowerCase()); copy++) unique = `${copy}-${base}`;
    taken.add(unique.toLowerCase());
    return unique;
  });
}

/** Writes each entry into a new folder, a tokenizer.json unpacked, and gives the files' names. */
export async function extract(entries: Entry[], folder: string, control: Control): Promise<string[]> {
  await mkdir(folder);
  const copier = new Copier(control, "Extracting", entries);
  const names = fileNames(entries);
  for (const [i, entry] of entries.entries()) {
    const path = join(folder, names[i]);
    if (entry.kind === "tokenizer-json") await writeFile(path, inflateTokenizer(entry.data));
    else await copier.write(path, [entry], { size: entry.data.size, offsets: [0], framing: () => [] }, false);
  }
  return names;
}
