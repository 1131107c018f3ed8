// An image's size from its header, upright as Pillow's `exif_transpose` leaves it. Pixels are never decoded.
import { BMP } from "image-size/types/bmp";
import { GIF } from "image-size/types/gif";
import { JPG } from "image-size/types/jpg";
import { PNG } from "image-size/types/png";
import { TIFF } from "image-size/types/tiff";
import { WEBP } from "image-size/types/webp";

export interface Size {
  width: number;
  height: number;
}

export interface ImageHeader extends Size {
  format: keyof typeof FORMATS;
  /** Whether the file stores it on its side. */
  isTurned: boolean;
}

/** Why there is no size. `cause` goes on from "The image …". `isForeign`: a trainer may read it, and we do not. */
export interface NoImage {
  cause: string;
  isForeign?: true;
}

/** `read` gives fewer bytes at the end. */
export interface ImageBytes {
  length: number;
  read(offset: number, length: number): Buffer;
}

const FORMATS = { png: PNG, jpeg: JPG, webp: WEBP, gif: GIF, bmp: BMP, tiff: TIFF };
const HEAD_IN_BYTES = 1 << 16;
const TAIL_IN_BYTES = 256;
/** Pillow refuses more, as a decompression bomb. */
const MAX_PIXELS = 178_956_970;
const JPEG_END = Buffer.from([0xff, 0xd9]);
const CUT_OFF: NoImage = { cause: "is damaged or cut off" };

export function readHeader(bytes: ImageBytes): ImageHeader | NoImage {
  if (bytes.length === 0) return { cause: "is empty" };
  const head = bytes.read(0, HEAD_IN_BYTES);
  try {
    const format = (Object.keys(FORMATS) as ImageHeader["format"][]).find((name) => FORMATS[name].validate(head));
    if (!format) return otherFormat(head.toString("latin1", 0, 1024));
    const { width, height, orientation = orientationOf(format, bytes) } = storedSize(format, head, bytes);
    if (!(width > 0 && height > 0)) return CUT_OFF;
    if (width * height > MAX_PIXELS) return { cause: `claims ${width} × ${height} pixels, more than Pillow opens` };
    if (!isWhole(format, bytes, head)) return CUT_OFF;
    const isTurned = orientation >= 5 && orientation <= 8;
    return isTurned ? { format, width: height, height: width, isTurned } : { format, width, height, isTurned };
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) return CUT_OFF;
    throw error;
  }
}

function otherFormat(start: string): NoImage {
  if (/<svg/i.test(start)) return { cause: "is an SVG drawing, which has no pixels" };
  if (start.startsWith("version https://git-lfs")) return { cause: "is a pointer of Git LFS, and not the file itself" };
  const cause = "is no PNG, JPEG, WebP, GIF, BMP or TIFF";
  return /^(.{4}(ftyp(avi|hei|mif)|jP {2})|P[1-6]\s)/s.test(start) ? { cause, isForeign: true } : { cause };
}

function storedSize(format: ImageHeader["format"], head: Buffer, bytes: ImageBytes): Size & { orientation?: number } {
  // A TIFF's directory may stand anywhere, and a JPEG's size after any amount of metadata.
  if (format === "tiff") return TIFF.calculate(bytes.read(0, bytes.length));
  const end = format === "jpeg" ? jpegScanStart(bytes) + 4 : 0;
  return FORMATS[format].calculate(end > head.length ? bytes.read(0, end) : head);
}

function jpegScanStart(bytes: ImageBytes): number {
  for (let offset = 2; ; ) {
    const segment = bytes.read(offset, 4);
    const marker = segment.readUInt16BE(0);
    if (marker === 0xffda) return offset;
    // Decoders pass over stray bytes between segments.
    offset += marker > 0xff00 && marker < 0xffff ? 2 + segment.readUInt16BE(2) : 1;
  }
}

/** Some cameras append data of their own, so an end mark that is not in the tail is looked for in the whole. */
function isWhole(format: ImageHeader["format"], bytes: ImageBytes, head: Buffer): boolean {
  const endsWith = (mark: string | Buffer, from: number): boolean =>
    bytes.read(Math.max(bytes.length - TAIL_IN_BYTES, from), TAIL_IN_BYTES).includes(mark) ||
    bytes.read(from, bytes.length).includes(mark);
  switch (format) {
    case "png":
      return endsWith("IEND", 0);
    case "jpeg":
      return endsWith(JPEG_END, jpegScanStart(bytes));
    case "gif":
      return bytes.read(Math.max(bytes.length - 8, 0), 8).includes("\0;");
    case "webp":
      return head.readUInt32LE(4) + 8 <= bytes.length;
    case "bmp":
      return head.readUInt32LE(2) <= bytes.length;
    case "tiff": {
      const [offset, length] = [273, 279].map((tag) => tiffTag(bytes, 0, tag) ?? 0);
      return offset + length <= bytes.length;
    }
  }
}

/** The library gives only a JPEG's. */
function orientationOf(format: ImageHeader["format"], bytes: ImageBytes): number {
  const start = format === "tiff" ? 0 : format === "png" || format === "webp" ? exifChunk(format, bytes) : undefined;
  if (start === undefined) return 1;
  return tiffTag(bytes, bytes.read(start, 4).toString("latin1") === "Exif" ? start + 6 : start, 274) ?? 1;
}

function exifChunk(format: "png" | "webp", bytes: ImageBytes): number | undefined {
  for (let offset = format === "png" ? 8 : 12; offset + 8 <= bytes.length; ) {
    const chunk = bytes.read(offset, 8);
    const name = format === "png" ? chunk.toString("latin1", 4) : chunk.toString("latin1", 0, 4);
    if (name.toUpperCase() === "EXIF") return offset + 8;
    if (!/^[\w ]{4}$/.test(name) || name === "IDAT") break;
    const length = format === "png" ? chunk.readUInt32BE(0) : chunk.readUInt32LE(4);
    offset += format === "png" ? length + 12 : length + (length & 1) + 8;
  }
  return undefined;
}

/** The value of a tag in the first directory of the TIFF structure at `start`. Of a list, its last item. */
function tiffTag(bytes: ImageBytes, start: number, tag: number): number | undefined {
  const isLittle = bytes.read(start, 1)[0] === 0x49;
  const numberAt = (offset: number, size: number): number => {
    const field = bytes.read(start + offset, size);
    return field.length < size ? Number.NaN : isLittle ? field.readUIntLE(0, size) : field.readUIntBE(0, size);
  };
  if (numberAt(2, 2) !== 42) return undefined;
  const directory = numberAt(4, 4);
  for (let index = 0, count = numberAt(directory, 2); index < count; index++) {
    const entry = directory + 2 + 12 * index;
    if (numberAt(entry, 2) !== tag) continue;
    const [size, length] = [numberAt(entry + 2, 2) === 3 ? 2 : 4, numberAt(entry + 4, 4)];
    return numberAt((size * length > 4 ? numberAt(entry + 8, 4) : entry + 8) + size * (length - 1), size);
  }
  return undefined;
}
