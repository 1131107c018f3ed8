import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { settledStamp } from "../../io/file-stamps";
import { cachePath, readCached, writeCached } from "./cache";
import type { Loaded } from "./compiled";
import { engineModule, placeImage } from "./fast/wasm";
import { unreadableTokenizer } from "./locate";

export interface Folders {
  /** Without it, tables are built on every load. */
  cacheFolder?: string;
  assetsFolder: string;
}

const hashOf = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex");

export async function tablesOfBytes(bytes: Uint8Array, name: string, folders: Folders): Promise<Loaded> {
  const { compileTokenizer } = await import("./compile");
  const { description, image } = compileTokenizer(bytes, name, engineModule(folders.assetsFolder));
  const placed = description.plan.kind === "fast" ? placeImage(image) : undefined;
  return {
    description,
    image: { ...image, bytes: placed?.bytes ?? image.bytes },
    memory: placed?.memory,
    contentHash: hashOf(bytes),
  };
}

/** A file whose size, inode and times are as they were is not even read. */
export async function tablesOfFile(file: string, folders: Folders): Promise<Loaded> {
  const stamp = settledStamp(file);
  const path = folders.cacheFolder && cachePath(folders.cacheFolder, file);
  const builder = readFileSync(join(folders.assetsFolder, "engine.version"), "utf8");
  const cached = path ? readCached(path, builder) : undefined;
  if (cached && stamp !== undefined && cached.stamp === stamp) return cached.loaded;

  const bytes = reading(file, () => readFileSync(file));
  const isSame = cached !== undefined && cached.loaded.contentHash === hashOf(bytes);
  const loaded = isSame ? cached.loaded : await tablesOfBytes(bytes, file, folders);
  if (path && (!isSame || stamp !== undefined)) writeCached(path, loaded, { builder, stamp });
  return loaded;
}

function reading<Result>(file: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw unreadableTokenizer(file, error as NodeJS.ErrnoException);
  }
}
