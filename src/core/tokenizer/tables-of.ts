import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../contracts/errors";
import { settledStamp } from "../../io/file-stamps";
import { readGgufHeader } from "../../io/gguf";
import type { VocabularyFiles } from "./auto/read-vocabulary";
import type { AutoSettings } from "./auto/settings";
import { cachePath, readCached, writeCached } from "./cache";
import { type Loaded, runsInWasm } from "./compiled";
import { engineModule, placeImage } from "./fast/wasm";
import { type Location, unreadableTokenizer } from "./locate";

export interface Folders {
  /** Without it, tables are built on every load. */
  cacheFolder?: string;
  assetsFolder: string;
}

const hashOf = (bytes: Uint8Array | string): string => createHash("sha256").update(bytes).digest("hex");

export async function tablesOfBytes(files: VocabularyFiles, folders: Folders): Promise<Loaded> {
  const { compileTokenizer } = await import("./compile");
  const { description, image } = compileTokenizer(files, engineModule(folders.assetsFolder));
  const placed = runsInWasm(description) ? placeImage(image) : undefined;
  return {
    description,
    image: { ...image, bytes: placed?.bytes ?? image.bytes },
    memory: placed?.memory,
    contentHash: hashOf(files.bytes),
  };
}

/** The files that decide the ids together with the vocabulary's own, and a digest of them. */
export interface Companions {
  settings: AutoSettings;
  merges?: Uint8Array;
  digest: string;
}

export function companionsOf({ mergesFile }: Location, settings: AutoSettings): Companions {
  const merges = mergesFile === undefined ? undefined : readWhole(mergesFile);
  return { settings, merges, digest: hashOf(JSON.stringify(settings) + (merges ? hashOf(merges) : "")) };
}

/** A file whose size, inode and times are as they were is not even read. */
export async function tablesOfFile(
  { file, isGguf }: Location,
  companions: Companions,
  folders: Folders,
): Promise<Loaded> {
  const stamp = settledStamp(file);
  const path = folders.cacheFolder && cachePath(folders.cacheFolder, companions.settings.more ? `${file}+` : file);
  const builder = readFileSync(join(folders.assetsFolder, "engine.version"), "utf8") + companions.digest;
  const cached = path ? readCached(path, builder) : undefined;
  if (cached && stamp !== undefined && cached.stamp === stamp) return cached.loaded;

  const bytes = isGguf ? reading(file, () => readGgufHeader(file).bytes) : readWhole(file);
  const isSame = cached !== undefined && cached.loaded.contentHash === hashOf(bytes);
  const loaded = isSame ? cached.loaded : await tablesOfBytes({ file, bytes, ...companions }, folders);
  if (path && (!isSame || stamp !== undefined)) writeCached(path, loaded, { builder, stamp });
  return loaded;
}

export const readWhole = (file: string): Uint8Array => reading(file, () => readFileSync(file));

function reading(file: string, read: () => Uint8Array): Uint8Array {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw unreadableTokenizer(file, error as NodeJS.ErrnoException);
  }
}
