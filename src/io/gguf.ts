// The header of a GGUF file. Every count is checked against the file's size before it is used, and no weight is read.
import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { basename } from "node:path";
import { InputError } from "../contracts/errors";
import { formatBytes, formatNumber } from "../contracts/wording";

/** The largest vocabularies take about 16 MB. */
const MAX_HEADER_SIZE = 128e6;
const MAX_ENTRIES = 100_000;
const FIRST_READ_SIZE = 2 ** 16;
const STRING = 8;
const ARRAY = 9;

/** The other types of value, by their number: the size, and how to read one. */
const SCALARS: Record<number, [number, (bytes: Buffer, at: number) => number | boolean]> = {
  0: [1, (bytes, at) => bytes.readUInt8(at)],
  1: [1, (bytes, at) => bytes.readInt8(at)],
  2: [2, (bytes, at) => bytes.readUInt16LE(at)],
  3: [2, (bytes, at) => bytes.readInt16LE(at)],
  4: [4, (bytes, at) => bytes.readUInt32LE(at)],
  5: [4, (bytes, at) => bytes.readInt32LE(at)],
  6: [4, (bytes, at) => bytes.readFloatLE(at)],
  7: [1, (bytes, at) => bytes[at] !== 0],
  10: [8, (bytes, at) => Number(bytes.readBigUInt64LE(at))],
  11: [8, (bytes, at) => Number(bytes.readBigInt64LE(at))],
  12: [8, (bytes, at) => bytes.readDoubleLE(at)],
};

/** Bytes for 256 weights, by the number of a tensor's type. */
const SIZES_OF_256: Record<number, number> = {
  ...{ 0: 1024, 1: 512, 2: 144, 3: 160, 6: 176, 7: 192, 8: 272, 10: 84, 11: 110, 12: 144, 13: 176, 14: 210, 15: 292 },
  ...{ 16: 66, 17: 74, 18: 98, 19: 50, 20: 144, 21: 110, 22: 82, 23: 136, 29: 56, 30: 512, 34: 54, 35: 66, 39: 136 },
};

type Scalar = string | number | boolean;

export interface GgufHeader {
  file: string;
  bytes: Buffer;
  /** A list is read only when it is asked for. */
  values: Map<string, Scalar | (() => Scalar[])>;
  /** Each tensor's dimensions, the innermost first. */
  shapes: Map<string, number[]>;
  /** The least size of a file that holds these tensors. */
  wholeSize: number;
}

export const badGguf = (file: string, message: string, fix = "Download or convert it again."): InputError =>
  new InputError({ code: "bad-gguf", message, fix, at: { file } });

export const startsAsGguf = (bytes: Uint8Array): boolean => Buffer.from(bytes.subarray(0, 4)).toString() === "GGUF";

export function textIn({ values }: GgufHeader, key: string): string | undefined {
  const value = values.get(key);
  return typeof value === "string" ? value : undefined;
}

export function listIn({ values }: GgufHeader, key: string): Scalar[] | undefined {
  const value = values.get(key);
  return typeof value === "function" ? value() : undefined;
}

/** The header goes on past the bytes at hand. */
class Incomplete extends Error {}

class Cursor {
  constructor(
    private readonly bytes: Buffer,
    private readonly file: string,
    private readonly fileSize: number,
    public at = 0,
  ) {}

  /** Gives where the bytes began. */
  skip(size: number): number {
    const end = this.at + size;
    if (size > Math.max(MAX_HEADER_SIZE, this.fileSize))
      throw badGguf(this.file, `The GGUF header is damaged: it claims a value of ${formatNumber(size)} bytes.`);
    if (end > this.fileSize) throw badGguf(this.file, "The GGUF file is cut off inside its metadata.");
    if (end > MAX_HEADER_SIZE)
      throw badGguf(
        this.file,
        `The GGUF header claims more than ${formatBytes(MAX_HEADER_SIZE)}, which no model needs.`,
      );
    if (end > this.bytes.length) throw new Incomplete();
    this.at = end;
    return end - size;
  }

  word(): number {
    return this.bytes.readUInt32LE(this.skip(4));
  }

  long(): number {
    return this.word() + this.word() * 2 ** 32;
  }

  count(what: string, most: number): number {
    const count = this.long();
    if (count <= most) return count;
    throw badGguf(this.file, `The GGUF header is damaged: it claims ${formatNumber(count)} ${what}.`);
  }

  text(): string {
    return this.bytes.toString("utf8", this.skip(this.long()), this.at);
  }

  scalar(type: number): Scalar {
    return type === STRING ? this.text() : this.kindOf(type)[1](this.bytes, this.skip(this.kindOf(type)[0]));
  }

  list(key: string): () => Scalar[] {
    const [type, length] = [this.word(), this.count(`entries in ${key.slice(0, 80)}`, 2 ** 22)];
    const start = this.at;
    if (type === STRING) for (let index = 0; index < length; index++) this.skip(this.long());
    else this.skip(length * this.kindOf(type)[0]);
    return () => {
      const cursor = new Cursor(this.bytes, this.file, this.fileSize, start);
      return Array.from({ length }, () => cursor.scalar(type));
    };
  }

  private kindOf(type: number): (typeof SCALARS)[number] {
    if (SCALARS[type]) return SCALARS[type];
    throw badGguf(this.file, `The GGUF header is damaged: a value has the unknown type ${type}.`);
  }
}

function refuseOtherFile(bytes: Buffer, file: string): never {
  const head = bytes.toString("latin1", 0, 64);
  if (head.startsWith("version https://git-lfs"))
    throw badGguf(file, "This is a Git LFS pointer, not the GGUF file.", "Run git lfs pull in its repository.");
  if (/^\s*</.test(head)) throw badGguf(file, "This is a web page, not a GGUF file.", "Download the file itself.");
  if (/^(lmgg|fmgg|tjgg)/.test(head)) throw badGguf(file, "This is a GGML file, which came before GGUF.");
  throw badGguf(file, head === "" ? "The GGUF file is empty." : "This is no GGUF file: it does not start with GGUF.");
}

export function parseGgufHeader(bytes: Buffer, file: string, fileSize = bytes.length): GgufHeader {
  if (!startsAsGguf(bytes)) refuseOtherFile(bytes, file);
  const cursor = new Cursor(bytes, file, fileSize, 4);
  const version = cursor.word();
  if (version !== 2 && version !== 3) {
    const what = version > 0 && version % 2 ** 24 === 0 ? "is big-endian" : `has version ${version}`;
    throw badGguf(file, `This GGUF file ${what}. Tokenloom reads little-endian files of versions 2 and 3.`);
  }
  const [numTensors, numValues] = [cursor.count("tensors", MAX_ENTRIES), cursor.count("keys", MAX_ENTRIES)];
  const values: GgufHeader["values"] = new Map();
  for (let index = 0; index < numValues; index++) {
    const [key, type] = [cursor.text(), cursor.word()];
    values.set(key, type === ARRAY ? cursor.list(key) : cursor.scalar(type));
  }
  const shapes: GgufHeader["shapes"] = new Map();
  let dataSize = 0;
  for (let index = 0; index < numTensors; index++) {
    const [name, rank] = [cursor.text(), cursor.word()];
    if (rank > 4) throw badGguf(file, `The GGUF header is damaged: a tensor claims ${formatNumber(rank)} dimensions.`);
    const shape = Array.from({ length: rank }, () => cursor.long());
    const size = (shape.reduce((a, b) => a * b, 1) * (SIZES_OF_256[cursor.word()] ?? 1)) / 256;
    dataSize = Math.max(dataSize, cursor.long() + size);
    shapes.set(name, shape);
  }
  const alignment = Number(values.get("general.alignment")) || 32;
  const wholeSize = numTensors === 0 ? cursor.at : Math.ceil(cursor.at / alignment) * alignment + dataSize;
  return { file, bytes: bytes.subarray(0, cursor.at), values, shapes, wholeSize };
}

function withFile<Result>(file: string, use: (read: (size: number) => Buffer, size: number) => Result): Result {
  const opened = openSync(file, "r");
  try {
    const read = (size: number): Buffer => {
      const bytes = Buffer.allocUnsafe(size);
      return bytes.subarray(0, readSync(opened, bytes, 0, size, 0));
    };
    return use(read, fstatSync(opened).size);
  } finally {
    closeSync(opened);
  }
}

/** By its name, or else by its first bytes: Ollama keeps its files under their checksums. */
export function isGguf(file: string): boolean {
  if (/\.gguf$/i.test(file)) return true;
  try {
    return withFile(file, (read) => startsAsGguf(read(4)));
  } catch {
    return false;
  }
}

/** Unless `mayLackWeights`, a file that ends before its last tensor is refused. */
export function readGgufHeader(file: string, { mayLackWeights = false } = {}): GgufHeader {
  return withFile(file, (read, fileSize) => {
    for (let wanted = FIRST_READ_SIZE; ; wanted *= 4) {
      const bytes = read(Math.min(wanted, fileSize, MAX_HEADER_SIZE));
      try {
        const header = parseGgufHeader(
          bytes,
          file,
          bytes.length < Math.min(wanted, MAX_HEADER_SIZE) ? bytes.length : fileSize,
        );
        if (mayLackWeights || header.wholeSize <= fileSize) return header;
        const lacking = formatBytes(header.wholeSize - fileSize);
        throw badGguf(file, `The GGUF file is cut off: the last ${lacking} of its weights are missing.`);
      } catch (error) {
        if (!(error instanceof Incomplete)) throw error;
      }
    }
  });
}

const PART_NAME = /-\d{5}-of-(\d{5})(\.gguf)$/i;

/** All the files of a model that `file` is one of. The first holds the tokenizer, and must exist. */
export function ggufParts(file: string): string[] {
  const [, total, extension] = PART_NAME.exec(file) ?? [];
  if (!Number(total)) return [file];
  const parts = Array.from({ length: Number(total) }, (_, index) =>
    file.replace(PART_NAME, `-${String(index + 1).padStart(5, "0")}-of-${total}${extension}`),
  );
  if (existsSync(parts[0])) return parts;
  throw badGguf(
    file,
    `The first part of this model, ${basename(parts[0])}, is missing.`,
    "Put all its parts in one folder.",
  );
}

/** Of a folder's names, one for each GGUF model. A projector is no model. */
export const ggufModelsAmong = (names: string[]): string[] =>
  names.filter(
    (name) => /\.gguf$/i.test(name) && !/mmproj/i.test(name) && (!PART_NAME.test(name) || name.includes("-00001-of-")),
  );
