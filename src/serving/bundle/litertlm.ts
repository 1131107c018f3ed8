// The container of LiteRT-LM: a flatbuffer that lists sections, each on a 16 KB boundary.
import { inflateSync } from "node:zlib";
import { Builder } from "flatbuffers";
import { deflate } from "pako";
import { InputError } from "../../contracts/errors";
import {
  type Attribute,
  type Container,
  type ContainerLayout,
  type Entry,
  METADATA,
  MODEL,
  refuseOverlaps,
  TOKENIZER,
} from "./container";
import { Table } from "./flatbuffer";
import { Region } from "./region";

const BLOCK_SIZE = 16384;
const HEADER_START = 32;
const VERSION = [1, 5, 0];
const MAX_ITEMS = 256;
export const MAX_TOKENIZER_SIZE = 2 ** 27;

const DATA_TYPES: Record<Entry["kind"], number> = {
  other: 1,
  model: 3,
  sentencepiece: 4,
  metadata: 5,
  "tokenizer-json": 6,
};
const OTHER_NAMES: Record<number, string> = {
  1: "DATA",
  7: "WEIGHTS",
  8: "EMBEDDING_METADATA",
  9: "EXECUTOR_METADATA",
};

const STRING = 9;
/** The value types by their number, as `Buffer` reads them. */
const SCALARS: Record<number, [width: number, read: (bytes: Buffer) => number | bigint | boolean]> = {
  1: [1, (bytes) => bytes.readUInt8()],
  2: [1, (bytes) => bytes.readInt8()],
  3: [2, (bytes) => bytes.readUInt16LE()],
  4: [2, (bytes) => bytes.readInt16LE()],
  5: [4, (bytes) => bytes.readUInt32LE()],
  6: [4, (bytes) => bytes.readInt32LE()],
  7: [4, (bytes) => bytes.readFloatLE()],
  8: [1, (bytes) => bytes[0] !== 0],
  10: [8, (bytes) => bytes.readBigUInt64LE()],
  11: [8, (bytes) => bytes.readBigInt64LE()],
  12: [8, (bytes) => bytes.readDoubleLE()],
};

export function describeAttributes(attributes: Attribute[] = []): Record<string, string> {
  const text = ({ type, value }: Attribute): string =>
    typeof value === "string" ? value : String(SCALARS[type]?.[1](value) ?? "");
  return Object.fromEntries(attributes.map((attribute) => [attribute.key, text(attribute)]));
}

function readAttributes(owner: Table | undefined): Attribute[] {
  return Array.from(owner?.tables(0, MAX_ITEMS) ?? [], (pair) => {
    const [type, holder] = [pair.unsigned(1, 1), pair.table(2)];
    const width = SCALARS[type]?.[0] ?? 0;
    const value = type === STRING ? (holder?.string(0) ?? "") : (holder?.raw(0, width) ?? Buffer.alloc(width));
    return { key: pair.string(0), type, value };
  });
}

function nameOf(kind: Entry["kind"], dataType: number, modelType: string | undefined): string {
  if (kind === "model") return modelType ?? MODEL;
  if (kind === "metadata") return METADATA;
  if (kind !== "other") return modelType && modelType !== MODEL ? `${modelType}_TOKENIZER` : TOKENIZER;
  return [modelType, OTHER_NAMES[dataType] ?? `TYPE_${dataType}`].filter(Boolean).join("_");
}

export function readLitertlm(file: Region): Container {
  const start = file.read(0, HEADER_START);
  const version = [8, 12, 16].map((offset) => start.readUInt32LE(offset));
  if (version[0] !== 1) {
    throw file.fault("unknown-version", `This bundle has version ${version.join(".")}, and only 1.x is known.`);
  }
  const headerEnd = Number(start.readBigUInt64LE(24));
  if (headerEnd <= HEADER_START || headerEnd > BLOCK_SIZE)
    throw file.damaged(`its header claims to end at ${headerEnd}`);
  const root = Table.root(Region.of(file.read(HEADER_START, headerEnd - HEADER_START), { ...file.at, path: "header" }));

  const entries = Array.from(root.table(1)?.tables(0, MAX_ITEMS) ?? [], (section): Entry => {
    const [begin, end, dataType] = [section.unsigned(1, 8), section.unsigned(2, 8), section.unsigned(3, 1)];
    if (begin < headerEnd || end < begin) throw file.damaged(`a section claims to run from ${begin} to ${end}`);
    const attributes = readAttributes(section);
    const kind = (Object.keys(DATA_TYPES) as Entry["kind"][]).find((each) => DATA_TYPES[each] === dataType) ?? "other";
    const name = nameOf(kind, dataType, describeAttributes(attributes).model_type?.toUpperCase());
    return { name, kind, data: file.slice(begin, end - begin, name), section: { dataType, attributes } };
  });
  refuseOverlaps(file, entries);
  return { format: "litertlm", entries, header: { version, attributes: readAttributes(root.table(0)) }, problems: [] };
}

function table(builder: Builder, numSlots: number, addFields: () => void): number {
  builder.startObject(numSlots);
  addFields();
  return builder.endObject();
}

function vector(builder: Builder, tables: number[]): number {
  builder.startVector(4, tables.length, 4);
  for (const offset of tables.toReversed()) builder.addOffset(offset);
  return builder.endVector();
}

function writeValue(builder: Builder, value: Attribute["value"]): number {
  if (typeof value === "string") {
    const text = builder.createString(value);
    return table(builder, 1, () => builder.addFieldOffset(0, text, 0));
  }
  return table(builder, 1, () => {
    if (value.length === 0) return;
    builder.prep(value.length, 0);
    for (const byte of [...value].reverse()) builder.addInt8(byte);
    builder.slot(0);
  });
}

function writeAttributes(builder: Builder, attributes: Attribute[]): number {
  const pairs = attributes.map(({ key, type, value }) => {
    const [name, holder] = [builder.createString(key), writeValue(builder, value)];
    return table(builder, 3, () => {
      builder.addFieldOffset(0, name, 0);
      builder.addFieldInt8(1, type, 0);
      builder.addFieldOffset(2, holder, 0);
    });
  });
  return vector(builder, pairs);
}

function sectionOf({ name, kind }: Entry): NonNullable<Entry["section"]> {
  const attributes = kind === "model" ? [{ key: "model_type", type: STRING, value: name.toLowerCase() }] : [];
  return { dataType: DATA_TYPES[kind], attributes };
}

function writeHeader(entries: Entry[], offsets: number[], header: Container["header"]): Buffer {
  const builder = new Builder();
  const sections = entries.map((entry, i) => {
    const { dataType, attributes } = entry.section ?? sectionOf(entry);
    // The loader does not test for a missing list, so an empty one is written too.
    const items = writeAttributes(builder, attributes);
    return table(builder, 4, () => {
      builder.addFieldOffset(0, items, 0);
      builder.addFieldInt64(1, BigInt(offsets[i]), 0n);
      builder.addFieldInt64(2, BigInt(offsets[i] + entry.data.size), 0n);
      builder.addFieldInt8(3, dataType, 0);
    });
  });
  const [system, listing] = [writeAttributes(builder, header?.attributes ?? []), vector(builder, sections)].map(
    (list) => table(builder, 1, () => builder.addFieldOffset(0, list, 0)),
  );
  builder.finish(
    table(builder, 2, () => {
      builder.addFieldOffset(0, system, 0);
      builder.addFieldOffset(1, listing, 0);
    }),
  );
  const bytes = Buffer.concat([Buffer.alloc(HEADER_START), builder.asUint8Array()]);
  if (bytes.length > BLOCK_SIZE) {
    throw new InputError({ code: "too-large", message: "The bundle's sections do not fit in a header of 16 KB." });
  }
  bytes.write("LITERTLM");
  for (const [i, part] of (header?.version ?? VERSION).entries()) bytes.writeUInt32LE(part, 8 + 4 * i);
  bytes.writeBigUInt64LE(BigInt(bytes.length), 24);
  return bytes;
}

export function layOutLitertlm(entries: Entry[], header?: Container["header"]): ContainerLayout {
  let size = BLOCK_SIZE;
  const offsets = entries.map(({ data }) => {
    const offset = size;
    size += Math.ceil(data.size / BLOCK_SIZE) * BLOCK_SIZE;
    return offset;
  });
  const bytes = writeHeader(entries, offsets, header);
  return { size, offsets, framing: () => [{ offset: 0, bytes }] };
}

/** pako gives the bytes of standard zlib, as Google's builder does. Node's fork of zlib gives others, by CPU. */
export function compressTokenizer(json: Uint8Array): Uint8Array {
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(json.length));
  return Buffer.concat([length, deflate(json)]);
}

export function inflateTokenizer(section: Region): Uint8Array {
  const bytes = section.whole("a tokenizer", MAX_TOKENIZER_SIZE);
  const length = Number(section.read(0, 8).readBigUInt64LE());
  if (length > MAX_TOKENIZER_SIZE) throw section.damaged(`its tokenizer claims to have ${length} bytes`);
  try {
    const json = inflateSync(bytes.subarray(8), { maxOutputLength: length });
    if (json.length === length) return json;
  } catch {
    // A broken stream and a wrong length get the same message.
  }
  throw section.damaged("its compressed tokenizer.json does not unpack");
}
