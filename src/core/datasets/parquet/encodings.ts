// The encodings of values in a page. The library trusts every count, so each is checked here before it allocates.
import type { Encoding, SchemaElement } from "hyparquet";
import { alpDecode } from "hyparquet/src/alp.js";
import { deltaBinaryUnpack } from "hyparquet/src/delta.js";
import { byteStreamSplit } from "hyparquet/src/encoding.js";
import { readPlain } from "hyparquet/src/plain.js";
import { readVarInt } from "hyparquet/src/thrift.js";
import { asBuffer } from "../../../io/bytes";
import { check, textValue } from "../columnar";
import { isText } from "./values";

const TOO_SHORT = "a page is too short for its values";
const WIDTHS_IN_BYTES = { BOOLEAN: 1 / 8, INT32: 4, INT64: 8, INT96: 12, FLOAT: 4, DOUBLE: 8, BYTE_ARRAY: 4 };
const MAX_PAGE_IN_BYTES = 2 ** 31;

type Reader = { view: DataView; offset: number };

export function readerOf(bytes: Uint8Array): Reader {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength), offset: 0 };
}

/** Fills `output` from runs of repeated and of bit-packed numbers, none of which may be over `max`. */
export function readRuns(bytes: Buffer, width: number, max: number, output: Uint8Array | Uint32Array): void {
  check(width <= 32, "a page has numbers of over 32 bits");
  const reader = readerOf(bytes);
  const mask = 2 ** width - 1;
  let largest = 0;
  for (let filled = 0; filled < output.length; ) {
    check(reader.offset < bytes.length, TOO_SHORT);
    const header = readVarInt(reader);
    const [isPacked, count] = [header & 1, header >> 1];
    const end = Math.min(filled + (isPacked ? count * 8 : count), output.length);
    let at = reader.offset;
    check(count > 0 && at + Math.ceil(((isPacked ? end - filled : 1) * width) / 8) <= bytes.length, TOO_SHORT);
    reader.offset += isPacked ? count * width : (width + 7) >> 3;
    if (!isPacked) {
      const value = width <= 8 ? width && bytes[at] : bytes.readUIntLE(at, reader.offset - at);
      if (value > largest) largest = value;
      if (end - filled > 16) output.fill(value, filled, end);
      else for (let index = filled; index < end; index++) output[index] = value;
      filled = end;
    }
    // Up to 7 bits wait from the byte before, and bitwise operators have 32.
    for (let bits = 0, numBits = 0; filled < end; numBits -= width) {
      let value: number;
      if (width <= 24) {
        for (; numBits < width; numBits += 8) bits |= bytes[at++] << numBits;
        value = bits & mask;
        bits >>>= width;
      } else {
        for (; numBits < width; numBits += 8) bits += bytes[at++] * 2 ** numBits;
        value = bits % (mask + 1);
        bits = (bits - value) / (mask + 1);
      }
      if (value > largest) largest = value;
      output[filled++] = value;
    }
  }
  check(largest <= max || output.length === 0, "a page has a level or an index that is out of range");
}

/** Runs that follow their size, and the bytes after them. */
export function sizedRuns(bytes: Buffer): [runs: Buffer, rest: Buffer] {
  const end = 4 + bytes.readUInt32LE(0);
  check(end <= bytes.length, TOO_SHORT);
  return [bytes.subarray(4, end), bytes.subarray(end)];
}

function readDeltas<Output extends Int32Array | BigInt64Array>(reader: Reader, output: Output): Output {
  const header = { ...reader };
  const [blockSize, numMiniblocks, count] = [readVarInt(header), readVarInt(header), readVarInt(header)];
  const isSound = blockSize > 0 && numMiniblocks > 0 && (blockSize / numMiniblocks) % 8 === 0;
  check(isSound && count === output.length, "a page of differences has a faulty header");
  deltaBinaryUnpack(reader, count, output);
  check(reader.offset <= reader.view.byteLength || count === 1, TOO_SHORT);
  return output;
}

/** The values of a page that has no dictionary, by their physical type. Text is decoded. */
export function readValues(
  bytes: Buffer,
  encoding: Encoding,
  count: number,
  element: SchemaElement,
): ArrayLike<unknown> {
  if (count === 0) return [];
  const { type = "BYTE_ARRAY", type_length: fixedWidth = 0 } = element;
  const width = type === "FIXED_LEN_BYTE_ARRAY" ? fixedWidth : WIDTHS_IN_BYTES[type];
  const holdsText = isText(element);
  const reader = readerOf(bytes);
  const slice = (length: number): Buffer | string => {
    const start = reader.offset;
    reader.offset += length;
    check(length >= 0 && reader.offset <= bytes.length, TOO_SHORT);
    return holdsText ? textValue(bytes, start, reader.offset) : bytes.subarray(start, reader.offset);
  };
  if (encoding === "PLAIN" || encoding === "BYTE_STREAM_SPLIT") {
    check(width > 0 && count * width <= bytes.length, TOO_SHORT);
    if (encoding === "BYTE_STREAM_SPLIT") {
      check(count * width === bytes.length, "a page is too long for its values");
      const values = byteStreamSplit(reader, count, type, fixedWidth);
      return Array.isArray(values) ? values.map(asBuffer) : values;
    }
    if (!type.endsWith("BYTE_ARRAY")) return readPlain(reader, type, count, fixedWidth);
    const values = new Array(count);
    for (let index = 0; index < count; index++) {
      if (type === "BYTE_ARRAY") reader.offset += 4;
      values[index] = slice(type === "BYTE_ARRAY" ? reader.view.getInt32(reader.offset - 4, true) : width);
    }
    return values;
  }
  if (encoding === "RLE" && type === "BOOLEAN") {
    const bits = new Uint8Array(count);
    readRuns(sizedRuns(bytes)[0], 1, 1, bits);
    return Array.from(bits, Boolean);
  }
  if (encoding === "DELTA_BINARY_PACKED" && (type === "INT32" || type === "INT64"))
    return readDeltas(reader, type === "INT32" ? new Int32Array(count) : new BigInt64Array(count));
  if (encoding === "DELTA_LENGTH_BYTE_ARRAY" && type === "BYTE_ARRAY")
    return Array.from(readDeltas(reader, new Int32Array(count)), slice);
  if (encoding === "DELTA_BYTE_ARRAY" && type.endsWith("BYTE_ARRAY")) {
    const values = readSharedPrefixes(bytes, count);
    return holdsText ? values.map((value) => textValue(value, 0, value.length)) : values;
  }
  if (encoding === "ALP") return alpDecode(reader, count, type);
  throw new Error(`a column of ${type} has the encoding ${encoding}`);
}

function readSharedPrefixes(bytes: Buffer, count: number): Buffer[] {
  const reader = readerOf(bytes);
  const prefixes = readDeltas(reader, new Int32Array(count));
  const suffixes = readDeltas(reader, new Int32Array(count));
  let [total, lastLength, end] = [0, 0, reader.offset];
  for (let index = 0; index < count; index++) {
    check(prefixes[index] >= 0 && prefixes[index] <= lastLength && suffixes[index] >= 0, "a prefix is too long");
    lastLength = prefixes[index] + suffixes[index];
    total += lastLength;
    end += suffixes[index];
  }
  check(end <= bytes.length && total < MAX_PAGE_IN_BYTES, TOO_SHORT);
  const all = Buffer.allocUnsafeSlow(total);
  let [start, last, at] = [0, 0, reader.offset];
  return Array.from(prefixes, (prefix, index) => {
    all.copyWithin(start, last, last + prefix);
    bytes.copy(all, start + prefix, at, at + suffixes[index]);
    at += suffixes[index];
    last = start;
    start += prefix + suffixes[index];
    return all.subarray(last, start);
  });
}
