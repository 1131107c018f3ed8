// The pages of one leaf column, to its values and levels.
import { brotliDecompressSync, crc32, gunzipSync } from "node:zlib";
import type { CompressionCodec } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { snappyUncompress } from "hyparquet/src/snappy.js";
import { readVarInt } from "hyparquet/src/thrift.js";
import { snappyUncompressor } from "hysnappy";
import { asBuffer } from "../../../io/bytes";
import type { Json } from "../../../json/value";
import { check } from "../columnar";
import { decodeHadoopLz4, decodeLz4Block } from "../lz4";
import { readerOf, readRuns, readValues, sizedRuns } from "./encodings";
import type { Leaf } from "./layout";
import { structSize } from "./thrift";
import type { Converter } from "./values";

export type PageHeader = ReturnType<typeof parquetHeader>;
export type Decompress = (input: Buffer, sizeInBytes: number) => Buffer;

/** There is one definition level and one repetition level for each value, null or empty list. */
export interface LeafData {
  values: Json[];
  definitions: Uint8Array;
  /** Empty where the column is in no list. */
  repetitions: Uint8Array;
}

/** A longer array ends the process. */
const MAX_VALUES = 100e6;
const MAX_SNAPPY_RATIO = 32;
/** WebAssembly is faster, but keeps the memory of its largest page twice over. */
const MAX_WASM_PAGE_IN_BYTES = 16 << 20;
let snappy: ReturnType<typeof snappyUncompressor> | undefined;

const CODECS: Partial<Record<CompressionCodec, Decompress>> = {
  UNCOMPRESSED: (input) => input,
  SNAPPY(input, size) {
    const isSound = readVarInt(readerOf(input)) === size && size <= input.length * MAX_SNAPPY_RATIO;
    check(isSound, "a page has the wrong size");
    if (size > MAX_WASM_PAGE_IN_BYTES) {
      const output = Buffer.alloc(size);
      snappyUncompress(input, output);
      return output;
    }
    snappy ??= snappyUncompressor();
    return asBuffer(snappy(input, size));
  },
  GZIP: (input, size) => gunzipSync(input, { maxOutputLength: size }),
  BROTLI: (input, size) => brotliDecompressSync(input, { maxOutputLength: size }),
  LZ4: decodeHadoopLz4,
  LZ4_RAW: decodeLz4Block,
};

export async function decompressorOf(codec: CompressionCodec): Promise<Decompress> {
  const decompress = codec === "ZSTD" ? await (await import("../../../io/zstd")).zstdBlockDecoder() : CODECS[codec];
  check(decompress, `a column has the compression ${codec}`);
  return (input, size) => {
    // A page with no values may have no bytes, which is no valid stream.
    const output = size === 0 ? input.subarray(0, 0) : decompress(input, size);
    check(output.length === size, "a page has the wrong size");
    return output;
  };
}

/** Throws a RangeError if `bytes` end inside the header. */
export function readPageHeader(bytes: Uint8Array): { header: PageHeader; headerSize: number } {
  const headerSize = structSize(bytes);
  const header = parquetHeader(readerOf(bytes));
  const { type, data_page_header: first, data_page_header_v2: second, dictionary_page_header: dictionary } = header;
  const details = type === "DATA_PAGE" ? first : type === "DATA_PAGE_V2" ? second : dictionary;
  const counts = [header.compressed_page_size, header.uncompressed_page_size, details?.num_values];
  if (second) counts.push(second.num_rows, second.definition_levels_byte_length, second.repetition_levels_byte_length);
  const isSound = type && type !== "INDEX_PAGE" && [first, second, dictionary].filter(Boolean).length === 1;
  check(
    isSound && details?.encoding && counts.every((count) => typeof count === "number" && count >= 0),
    "a page has a faulty header",
  );
  return { header, headerSize };
}

export function readLevels(runs: Buffer, max: number, levels: Uint8Array): void {
  if (max > 0) readRuns(runs, 32 - Math.clz32(max), max, levels);
}

/** The runs of repetition and of definition levels in a data page, and its encoded values. */
export function sectionsOf(header: PageHeader, body: Buffer, leaf: Leaf, decompress: Decompress): Buffer[] {
  const { data_page_header: first, data_page_header_v2: second, uncompressed_page_size: size } = header;
  if (second) {
    const middle = second.repetition_levels_byte_length;
    const end = middle + second.definition_levels_byte_length;
    check(end <= Math.min(body.length, size), "a page is too short for its levels");
    const values = second.is_compressed ? decompress(body.subarray(end), size - end) : body.subarray(end);
    return [body.subarray(0, middle), body.subarray(middle, end), values];
  }
  let rest = decompress(body, size);
  const take = (max: number, encoding: string | undefined): Buffer => {
    if (max === 0) return rest;
    check(encoding === "RLE", `levels have the encoding ${encoding}`);
    const [runs, after] = sizedRuns(rest);
    rest = after;
    return runs;
  };
  const repetitions = take(leaf.maxRepetition, first?.repetition_level_encoding);
  return [repetitions, take(leaf.level, first?.definition_level_encoding), rest];
}

function pagesIn(bytes: Buffer): { header: PageHeader; body: Buffer }[] {
  const pages: { header: PageHeader; body: Buffer }[] = [];
  // Some old writers count a byte too many into a column.
  for (let rest = bytes; rest.length > 1; ) {
    const { header, headerSize } = readPageHeader(rest);
    const body = rest.subarray(headerSize, headerSize + header.compressed_page_size);
    check(body.length === header.compressed_page_size, "a page ends after its column");
    check(header.crc === undefined || crc32(body) === header.crc >>> 0, "a page fails its checksum");
    pages.push({ header, body });
    rest = rest.subarray(headerSize + body.length);
  }
  return pages;
}

/** `pieces` hold whole pages, with `numEntries` levels in all. */
export function decodePages(
  pieces: Buffer[],
  numEntries: number,
  leaf: Leaf,
  decompress: Decompress,
  convert: Converter | undefined,
): LeafData {
  const pages = pieces.flatMap(pagesIn);
  const detailsOf = (header: PageHeader) => header.data_page_header ?? header.data_page_header_v2;
  const total = pages.reduce((sum, { header }) => sum + (detailsOf(header)?.num_values ?? 0), 0);
  check(total === numEntries, "a column and its pages differ in their number of values");
  check(total <= MAX_VALUES, "a page has over 100 million values");
  const definitions = new Uint8Array(total);
  const repetitions = new Uint8Array(leaf.maxRepetition > 0 ? total : 0);
  const append = (target: Json[], stored: ArrayLike<unknown>): Json[] => {
    let at = target.length;
    target.length += stored.length;
    if (convert) for (let index = 0; index < stored.length; index++) target[at++] = convert(stored[index] as never);
    else for (let index = 0; index < stored.length; index++) target[at++] = stored[index] as Json;
    return target;
  };
  const values: Json[] = [];
  let dictionary: Json[] | undefined;
  let start = 0;
  for (const { header, body } of pages) {
    const details = detailsOf(header);
    if (!details) {
      const { num_values: count = 0, encoding = "" } = header.dictionary_page_header ?? {};
      check(!dictionary && encoding.startsWith("PLAIN"), "a column has a faulty dictionary");
      dictionary = append(
        [],
        readValues(decompress(body, header.uncompressed_page_size), "PLAIN", count, leaf.element),
      );
      continue;
    }
    const end = start + details.num_values;
    const [repetitionRuns, definitionRuns, encoded] = sectionsOf(header, body, leaf, decompress);
    readLevels(repetitionRuns, leaf.maxRepetition, repetitions.subarray(start, end));
    readLevels(definitionRuns, leaf.level, definitions.subarray(start, end));
    let count = 0;
    for (const { level } = leaf; start < end; start++) if (definitions[start] === level) count++;
    if (count === 0) continue;
    if (!details.encoding.endsWith("_DICTIONARY")) {
      append(values, readValues(encoded, details.encoding, count, leaf.element));
      continue;
    }
    check(dictionary, "a column lacks its dictionary");
    const indexes = new Uint32Array(count);
    readRuns(encoded.subarray(1), encoded.readUInt8(0), dictionary.length - 1, indexes);
    let at = values.length;
    values.length += count;
    for (let index = 0; index < count; index++) values[at++] = dictionary[indexes[index]];
  }
  return { values, definitions, repetitions };
}
