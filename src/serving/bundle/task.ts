// The zip of a MediaPipe .task. No zip library pads before a local header, which is how the loaders know the format.
import type { Problem } from "../../contracts/problem";
import { type Container, type ContainerLayout, type Entry, METADATA, refuseOverlaps, TOKENIZER } from "./container";
import type { Region } from "./region";

const [LOCAL, CENTRAL, END, END_64, LOCATOR_64] = [0x04034b50, 0x02014b50, 0x06054b50, 0x06064b50, 0x07064b50];
const IN_ZIP64 = 0xffffffff;
const ALIGNMENT = 4;
const MAX_ENTRIES = 256;
/** Python's zipfile, which Google's bundler uses, turns to zip64 here. The offsets of the entries depend on it. */
const ZIP64_LIMIT = 2 ** 31 - 1;
/** 1 January 1980, the first day that a zip can hold: no clock time, so that a bundle is the same bytes every time. */
const DATE = 0x21;

const uint64 = (bytes: Buffer, offset: number): number => Number(bytes.readBigUInt64LE(offset));

function findDirectory(file: Region): { count: number; size: number; offset: number } {
  const tailStart = Math.max(0, file.size - (2 ** 16 + 42));
  const tail = file.read(tailStart, file.size - tailStart);
  const end = tail.length < 22 ? -1 : tail.lastIndexOf(record([4, END]), tail.length - 22);
  if (end < 0) throw file.cutOff("the zip's directory, which comes last, is missing");
  if (end < 20 || tail.readUInt32LE(end - 20) !== LOCATOR_64) {
    return {
      count: tail.readUInt16LE(end + 10),
      size: tail.readUInt32LE(end + 12),
      offset: tail.readUInt32LE(end + 16),
    };
  }
  const end64 = file.read(uint64(tail, end - 12), 56);
  if (end64.readUInt32LE(0) !== END_64) throw file.damaged("its zip64 directory is not where it should be");
  return { count: uint64(end64, 32), size: uint64(end64, 40), offset: uint64(end64, 48) };
}

/** The 64-bit values in a directory entry's extra fields. */
function wideValues(extra: Buffer): number[] {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    if (extra.readUInt16LE(at) !== 1) continue;
    const values = extra.subarray(at + 4, at + 4 + extra.readUInt16LE(at + 2));
    return Array.from({ length: Math.min(3, values.length >> 3) }, (_, i) => uint64(values, 8 * i));
  }
  return [];
}

function kindOf(name: string): Entry["kind"] {
  if (name === TOKENIZER) return "sentencepiece";
  if (name === METADATA) return "metadata";
  return name.startsWith("TF_LITE_") || name.endsWith(".tflite") ? "model" : "other";
}

export function readTask(file: Region): Container {
  const { count, size, offset } = findDirectory(file);
  if (count > MAX_ENTRIES || size > 2 ** 20) {
    throw file.fault("not-a-bundle", `This is a zip archive of ${count} entries, not a bundle.`);
  }
  const directory = file.read(offset, size);
  const entries: Entry[] = [];
  for (let at = 0; entries.length < count; ) {
    if (at + 46 > size || directory.readUInt32LE(at) !== CENTRAL) throw file.damaged("its zip directory is broken");
    const extraStart = at + 46 + directory.readUInt16LE(at + 28);
    const extraEnd = extraStart + directory.readUInt16LE(at + 30);
    const name = directory.toString("utf8", at + 46, extraStart);
    if (directory.readUInt16LE(at + 10) !== 0 || directory.readUInt16LE(at + 8) & 1) {
      const message = `This is a zip archive whose entry ${name} is compressed or encrypted, which the loaders refuse.`;
      throw file.fault("entry-compressed", message, "Unzip it, and build the bundle from its parts.");
    }
    const wide = wideValues(directory.subarray(extraStart, extraEnd));
    const [, dataSize, headerOffset] = [24, 20, 42].map((field) => {
      const value = directory.readUInt32LE(at + field);
      return value === IN_ZIP64 ? (wide.shift() ?? value) : value;
    });
    const local = file.read(headerOffset, 30);
    if (local.readUInt32LE(0) !== LOCAL) throw file.damaged(`the entry ${name} is not where its directory says`);
    const dataOffset = headerOffset + 30 + local.readUInt16LE(26) + local.readUInt16LE(28);
    const data = file.slice(dataOffset, dataSize, name);
    entries.push({ name, kind: kindOf(name), data, crc: directory.readUInt32LE(at + 16) });
    at = extraEnd + directory.readUInt16LE(at + 32);
  }
  refuseOverlaps(file, entries);
  return { format: "task", entries, problems: layoutProblems(file, entries) };
}

function layoutProblems(file: Region, entries: Entry[]): Problem[] {
  const problems: Problem[] = [];
  const shared = { severity: "warning", fix: "Rebuild the bundle." } as const;
  if (file.head(6).toString("latin1", 4) !== "PK") {
    const message = "This is an ordinary zip. MediaPipe's web loader takes only one that starts with four zero bytes.";
    problems.push({ code: "ordinary-zip", ...shared, message, at: file.at });
  }
  for (const { kind, data } of entries) {
    if (kind !== "model" || data.offset % ALIGNMENT === 0) continue;
    const message = `The model starts at byte ${data.offset}. The loaders use it in place, which needs a multiple of 4.`;
    problems.push({ code: "entry-unaligned", ...shared, message, at: data.at });
  }
  return problems;
}

type Field = [width: 2 | 4 | 8, value: number] | Uint8Array;

function record(...fields: Field[]): Buffer {
  return Buffer.concat(
    fields.map((field) => {
      if (field instanceof Uint8Array) return field;
      const bytes = Buffer.alloc(8);
      bytes.writeBigUInt64LE(BigInt(field[1]));
      return bytes.subarray(0, field[0]);
    }),
  );
}

function zip64Extra(values: number[]): Buffer {
  if (values.length === 0) return record();
  return record([2, 1], [2, 8 * values.length], ...values.map((value): Field => [8, value]));
}

/** What a local header and a directory entry share, from the version to the length of the extra field. */
function description(name: Buffer, crc: number, size: number, extra: Buffer): Buffer {
  const version = extra.length > 0 ? 45 : 20;
  const flags = name.some((byte) => byte > 127) ? 0x800 : 0;
  const sizes = record([4, size], [4, size], [2, name.length], [2, extra.length]);
  return record([2, version], [2, flags], [2, 0], [2, 0], [2, DATE], [4, crc], sizes);
}

function localHeader({ name, data: { size } }: Entry, crc: number): Buffer {
  const wide = size * 1.05 > ZIP64_LIMIT;
  const [spelled, extra] = [Buffer.from(name), zip64Extra(wide ? [size, size] : [])];
  return record([4, LOCAL], description(spelled, crc, wide ? IN_ZIP64 : size, extra), spelled, extra);
}

function directoryEntry({ name, data: { size } }: Entry, crc: number, headerOffset: number): Buffer {
  const narrow = (value: number): number => (value > ZIP64_LIMIT ? IN_ZIP64 : value);
  const spelled = Buffer.from(name);
  const extra = zip64Extra([size, size, headerOffset].filter((value) => value > ZIP64_LIMIT));
  const [madeOnUnix, readableByAll] = [0x32d, 0o644 * 2 ** 16];
  const place = record([2, 0], [2, 0], [2, 0], [4, readableByAll], [4, narrow(headerOffset)]);
  return record([4, CENTRAL], [2, madeOnUnix], description(spelled, crc, narrow(size), extra), place, spelled, extra);
}

function directoryEnd(count: number, size: number, offset: number): Buffer {
  const end = record([4, END], [4, 0], [2, count], [2, count], [4, size], [4, Math.min(offset, IN_ZIP64)], [2, 0]);
  if (offset <= ZIP64_LIMIT) return end;
  const end64 = record([4, END_64], [8, 44], [2, 45], [2, 45], [8, 0], [8, count], [8, count], [8, size], [8, offset]);
  return record(end64, [4, LOCATOR_64], [4, 0], [8, offset + size], [4, 1], end);
}

export function layOutTask(entries: Entry[]): ContainerLayout {
  const headerOffsets: number[] = [];
  const offsets: number[] = [];
  let end = 0;
  for (const entry of entries) {
    const headerSize = localHeader(entry, 0).length;
    // From 1 to 4 zero bytes, never none: that is what puts four at the start of the file.
    const headerOffset = end + ALIGNMENT - ((end + headerSize) % ALIGNMENT);
    headerOffsets.push(headerOffset);
    offsets.push(headerOffset + headerSize);
    end = headerOffset + headerSize + entry.data.size;
  }
  const directory = (crcs: number[]): Buffer => {
    const listing = record(...entries.map((entry, i) => directoryEntry(entry, crcs[i], headerOffsets[i])));
    return record(listing, directoryEnd(entries.length, listing.length, end));
  };
  return {
    size: end + directory(entries.map(() => 0)).length,
    offsets,
    framing: (crcs) => [
      ...entries.map((entry, i) => ({ offset: headerOffsets[i], bytes: localHeader(entry, crcs[i]) })),
      { offset: end, bytes: directory(crcs) },
    ],
  };
}
