// From what a row says of an image to its bytes. Nothing is fetched.
import { createHash } from "node:crypto";
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { errorCode } from "../../io/system-errors";
import type { Bytes } from "../../json/value";
import { type ImageBytes, type ImageHeader, type NoImage, readHeader } from "./header";

export type ImageLocation = { path: string } | { bytes: Buffer } | { address: string };

const MAX_FILE_IN_BYTES = 2 ** 30;
/** How PNG, JPEG, WebP, GIF, BMP and TIFF start in Base64, which transformers takes with no `data:` before it. */
const BARE_BASE64 = /^(iVBORw0|\/9j\/|UklGR|R0lGOD|Qk|SUkq|TU0A)[A-Za-z0-9+/\r\n]{32}[^.]*$/;

/** A relative path starts at `folder`. Where that is an address, so is the image's place. */
export function locateImage(source: string | Bytes, folder: string): ImageLocation {
  if (typeof source !== "string") return { bytes: source.bytes };
  if (/^data:/i.test(source)) {
    const comma = source.indexOf(",");
    const encoding = /;base64$/i.test(source.slice(0, comma)) ? "base64" : "utf8";
    return { bytes: Buffer.from(source.slice(comma + 1), encoding) };
  }
  if (BARE_BASE64.test(source)) return { bytes: Buffer.from(source, "base64") };
  if (/^file:\/\/\/[^%]*(%(?!2f|5c)[0-7][\da-f][^%]*)*$/i.test(source)) return { path: fileURLToPath(source) };
  const local = source.replace(/^file:\/\//i, "");
  if (isAddress(local)) return { address: local };
  return isAddress(folder) && !/^([\\/]|[a-z]:)/i.test(local)
    ? { address: `${folder}/${local}` }
    : { path: resolve(folder, local) };
}

/** The name of an address's copy, in the folder of fetched images. */
export function fetchedName(address: string): string {
  return createHash("sha256").update(address).digest("hex");
}

/** To look at a path that names a host would be to call that host. */
function isAddress(source: string): boolean {
  return /^([a-z][a-z0-9+.-]+:\/\/|[\\/]{2})/i.test(source) || /^file[-_][A-Za-z0-9]{16,}$/.test(source);
}

export function readImage(location: Exclude<ImageLocation, { address: string }>): ImageHeader | NoImage {
  if ("bytes" in location) return readHeader(inMemory(location.bytes));
  let file: number | undefined;
  try {
    // To open a pipe would wait for its writer.
    const stats = statSync(location.path);
    if (!stats.isFile()) return { cause: stats.isDirectory() ? "is a folder" : "is a device or a pipe, and no file" };
    if (stats.size > MAX_FILE_IN_BYTES) return { cause: "has more than 1 GB" };
    file = openSync(location.path, "r");
    return readHeader(inFile(file, stats.size));
  } catch (error) {
    const code = errorCode(error);
    if (code === undefined) throw error;
    return { cause: code === "ENOENT" || code === "ENOTDIR" ? "does not exist" : `cannot be opened (${code})` };
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function inMemory(bytes: Buffer): ImageBytes {
  return { length: bytes.length, read: (offset, length) => bytes.subarray(offset, offset + length) };
}

/** Small reads come from the last block that was read. */
function inFile(file: number, size: number): ImageBytes {
  let block = { start: 0, bytes: Buffer.alloc(0) };
  return {
    length: size,
    read(offset, wanted) {
      const length = Math.min(wanted, size - offset);
      if (!(length > 0)) return Buffer.alloc(0);
      if (offset < block.start || offset + length > block.start + block.bytes.length) {
        const bytes = Buffer.allocUnsafeSlow(Math.min(Math.max(length, 4096), size - offset));
        block = { start: offset, bytes: bytes.subarray(0, readSync(file, bytes, 0, bytes.length, offset)) };
      }
      return block.bytes.subarray(offset - block.start, offset - block.start + length);
    },
  };
}
