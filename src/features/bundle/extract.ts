import { createReadStream } from "node:fs";
import { mkdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Control } from "../../contracts/job";
import { type Entry, TOKENIZER } from "../../serving/bundle/container";
import { inflateTokenizer } from "../../serving/bundle/litertlm";
import { Region } from "../../serving/bundle/region";
import { Copier } from "./copy";

/** An entry's name is the bundle's to choose, so it may hold `..`, a drive or a Windows device. */
export function fileNames(entries: Entry[]): string[] {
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

/** The files in `folder` that already hold their entry, byte for byte. */
export async function alreadyExtracted(entries: Entry[], folder: string): Promise<string[]> {
  const holds = async (path: string, { kind, data }: Entry): Promise<boolean> => {
    const there = await stat(path);
    const content = kind === "tokenizer-json" ? Region.of(inflateTokenizer(data)) : data;
    if (!there.isFile() || there.size !== content.size) return false;
    let offset = 0;
    for await (const block of createReadStream(path, { highWaterMark: 1 << 20 })) {
      if (!content.read(offset, block.length).equals(block)) return false;
      offset += block.length;
    }
    return true;
  };
  const identical: string[] = [];
  for (const [i, name] of fileNames(entries).entries()) {
    if (await holds(join(folder, name), entries[i]).catch(() => false)) identical.push(name);
  }
  return identical;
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
