// Compiled tokenizers on disk. A file is the length of its header, the header in JSON, the image, and a checksum.
import { createHash, randomUUID } from "node:crypto";
import { closeSync, fstatSync, mkdirSync, openSync, readSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Description, type Loaded, runsInWasm } from "./compiled";
import { imageMemory } from "./fast/wasm";
import type { TableOffsets } from "./image";

/** What tells that a cached file still serves. */
interface Source {
  /** Changes with the code that builds and reads the tables, and with the files beside the vocabulary. */
  builder: string;
  /** The tokenizer file's size, inode and times; absent when it changed too lately for them to be trusted. */
  stamp?: string;
}

interface Header extends Source {
  format_version: number;
  contentHash: string;
  description: Description;
  layout: TableOffsets;
}

const formatVersion = 1;
const lengthSize = 4;
const checksumSize = 20;

/** One file for each path, so that a tokenizer that changes replaces its own tables. */
export function cachePath(cacheFolder: string, file: string): string {
  return join(cacheFolder, "tokenizers", `${createHash("sha1").update(resolve(file)).digest("hex")}.tables`);
}

function checksumOf(header: Uint8Array, image: Uint8Array): Buffer {
  return createHash("sha1").update(header).update(image).digest();
}

/** Nothing for a file that is absent, damaged or of another version: the caller then builds the tables again. */
export function readCached(path: string, builder: string): { loaded: Loaded; stamp?: string } | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    const opened = file;
    const fill = <Bytes extends Uint8Array>(bytes: Bytes): Bytes => {
      if (readSync(opened, bytes) !== bytes.length) throw new Error("The cached tables are cut short.");
      return bytes;
    };
    const headerSize = fill(Buffer.alloc(lengthSize)).readUInt32LE();
    const imageSize = fstatSync(file).size - lengthSize - headerSize - checksumSize;
    if (imageSize < 0) return undefined;
    const headerBytes = fill(Buffer.allocUnsafe(headerSize));
    const { format_version, description, layout, contentHash, ...source }: Header = JSON.parse(headerBytes.toString());
    if (format_version !== formatVersion || source.builder !== builder) return undefined;
    const { memory, bytes } = runsInWasm(description)
      ? imageMemory(imageSize)
      : { bytes: new Uint8Array(new SharedArrayBuffer(imageSize)) };
    fill(bytes);
    if (!checksumOf(headerBytes, bytes).equals(fill(Buffer.alloc(checksumSize)))) return undefined;
    return { loaded: { description, image: { bytes, layout }, memory, contentHash }, stamp: source.stamp };
  } catch {
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** A cache that cannot be written costs time and nothing else, so this never fails. */
export function writeCached(path: string, { description, image, contentHash }: Loaded, source: Source): void {
  const header: Header = { format_version: formatVersion, ...source, contentHash, description, layout: image.layout };
  const headerBytes = Buffer.from(JSON.stringify(header));
  const length = Buffer.alloc(lengthSize);
  length.writeUInt32LE(headerBytes.length);
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    try {
      writeFileSync(partial, Buffer.concat([length, headerBytes, image.bytes, checksumOf(headerBytes, image.bytes)]));
      renameSync(partial, path);
    } finally {
      rmSync(partial, { force: true });
    }
  } catch {}
}
