import { brotliDecompressSync, crc32, gunzipSync } from "node:zlib";
import type { CompressionCodec, Compressors, DecodedArray, SchemaElement, SchemaTree } from "hyparquet";
import { assembleColumn } from "hyparquet/src/assemble.js";
import { parquetHeader, readColumn } from "hyparquet/src/column.js";
import { DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { getSchemaPath, getTreePath, isFlatColumn } from "hyparquet/src/schema.js";
import { compressors as libraryCompressors } from "hyparquet-compressors";
import { asBuffer, loadBytes, type PortableBytes } from "../../../io/bytes";
import { float, type Json, objectOf } from "../../../json/value";
import { asDamage, binaryValue, integerValue, jsonValue, timestampValue } from "../columnar";
import type { Chunk, RowBlock } from "../dataset";
import { dropMissing, isOptionalField, WRITTEN_NULL } from "./optional-fields";

/** Pages of one leaf column. They may hold rows before and after those that are wanted. */
export interface LeafPages {
  path: string[];
  codec: CompressionCodec;
  bytes: PortableBytes[];
  firstRow: number;
  /** Equal for the same pages of one plan. */
  place: string;
}

/** Rows count from the start of their row group. */
export interface GroupPart {
  startRow: number;
  endRow: number;
  leaves: LeafPages[];
}

export interface ParquetChunk extends Chunk {
  kind: "parquet";
  planId: string;
  schema: SchemaElement[];
  names: string[];
  optionalFields: string[][];
  parts: GroupPart[];
}

type Leaf = ReturnType<typeof readColumn>;

export const compressors: Compressors = {
  ...libraryCompressors,
  GZIP: (input) => gunzipSync(input),
  BROTLI: (input) => brotliDecompressSync(input),
};

export function readerOf(bytes: Uint8Array): { view: DataView; offset: number } {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength), offset: 0 };
}

/** One page of a small column can span many chunks, so the last chunk's pages are kept decoded. */
let lastLeaves = new Map<string, Leaf>();

export async function readParquet(chunk: ParquetChunk): Promise<RowBlock> {
  const { file, names, optionalFields } = chunk;
  let columns: Json[][] = names.map(() => []);
  let numRows = 0;
  try {
    const [tree] = getSchemaPath(chunk.schema, []);
    for (const part of chunk.parts) {
      const values = await readPart(chunk, tree, part);
      columns = columns.map((column, index) => column.concat(values[index]));
      numRows += part.endRow - part.startRow;
    }
  } catch (error) {
    throw asDamage(error, file, "Parquet");
  }
  const rows: Json[] = [];
  const build = (index: number): Json => {
    const value = objectOf(names.map((name, column) => [name, columns[column][index]]));
    for (const path of optionalFields) dropMissing(value, path);
    return value;
  };
  return {
    numRows,
    numLines: 0,
    row(index) {
      rows[index] ??= build(index);
      return { at: { file, row: index + 1 }, value: rows[index] };
    },
  };
}

async function readPart(chunk: ParquetChunk, tree: SchemaTree, part: GroupPart): Promise<Json[][]> {
  const leaves = new Map<string, Leaf>();
  const decoded = new Map<string, Leaf>();
  for (const pages of part.leaves) {
    const key = `${chunk.planId} ${pages.place}`;
    const leaf = lastLeaves.get(key) ?? (await readLeaf(pages, getTreePath(tree, pages.path), chunk.optionalFields));
    decoded.set(key, leaf);
    leaves.set(pages.path.join("."), leaf);
  }
  lastLeaves = decoded;
  return chunk.names.map((name) => {
    const schemaPath = getTreePath(tree, [name]);
    if (!isFlatColumn(schemaPath))
      return assembleColumn(schemaPath[1], leaves, DEFAULT_PARSERS, part.startRow, part.endRow);
    const { data, skipped } = leaves.get(name) as Leaf;
    const values = ([] as Json[]).concat(...(data as Json[][])).slice(part.startRow - skipped, part.endRow - skipped);
    if (values.length < part.endRow - part.startRow) throw new Error(`column ${name} has too few rows`);
    return values;
  });
}

async function readLeaf(pages: LeafPages, schemaPath: SchemaTree[], optionalFields: string[][]): Promise<Leaf> {
  const pieces = await Promise.all(pages.bytes.map(loadBytes));
  pieces.forEach(checkPages);
  const { element } = schemaPath[schemaPath.length - 1];
  const writtenNull = isOptionalField(schemaPath, optionalFields) ? WRITTEN_NULL : null;
  const leaf = readColumn(
    readerOf(pieces.length === 1 ? pieces[0] : Buffer.concat(pieces)),
    { groupStart: 0, selectStart: 0, selectEnd: Infinity, groupRows: Infinity },
    {
      pathInSchema: pages.path,
      type: element.type ?? "BYTE_ARRAY",
      element: element.logical_type?.type === "JSON" ? { ...element, converted_type: "JSON" } : element,
      schemaPath,
      codec: pages.codec,
      compressors,
      utf8: false,
      parsers: { ...DEFAULT_PARSERS, jsonFromBytes: (bytes) => jsonValue(asBuffer(bytes).toString()) ?? writtenNull },
    },
  );
  const isVariant = schemaPath.some((node) => node.element.logical_type?.type === "VARIANT");
  return {
    ...leaf,
    skipped: pages.firstRow,
    data: isVariant ? leaf.data : leaf.data.map((page) => asJson(page, element)),
  };
}

/** The library trusts a page's header, and loops for minutes on the counts of a damaged one. */
function checkPages(bytes: Uint8Array): void {
  const reader = readerOf(bytes);
  // Some old writers count a byte too many into a column.
  while (reader.offset < bytes.length - 1) {
    const { compressed_page_size: size, crc, data_page_header_v2: second, ...header } = parquetHeader(reader);
    const details = second ?? header.data_page_header ?? header.dictionary_page_header;
    const counts = [size, header.uncompressed_page_size, details?.num_values];
    if (second)
      counts.push(second.num_nulls, second.definition_levels_byte_length, second.repetition_levels_byte_length);
    const isSound = details?.encoding && counts.every((count) => count !== undefined && count >= 0);
    if (!isSound || reader.offset + size > bytes.length) throw new Error("a page has a faulty header");
    const body = bytes.subarray(reader.offset, reader.offset + size);
    if (crc !== undefined && crc32(body) !== crc >>> 0) throw new Error("a page fails its checksum");
    reader.offset += size;
  }
}

/** Values as Python sees them: a whole float stays a float, and a small 64-bit integer is a number. */
function asJson(page: DecodedArray, element: SchemaElement): Json[] {
  const annotation = element.converted_type ?? element.logical_type?.type ?? "";
  if (["UTF8", "STRING", "JSON"].includes(annotation)) return page as Json[];
  const isFloat = element.type === "FLOAT" || element.type === "DOUBLE" || ["DECIMAL", "FLOAT16"].includes(annotation);
  const values = new Array<Json>(page.length);
  for (let index = 0; index < page.length; index++) {
    const value = page[index];
    if (typeof value === "number") values[index] = isFloat ? float(value) : value;
    else if (typeof value === "bigint") values[index] = integerValue(value);
    else if (value instanceof Uint8Array) values[index] = binaryValue(value);
    else if (value instanceof Date)
      values[index] = timestampValue(value)?.slice(0, annotation === "DATE" ? 10 : undefined) ?? null;
    else values[index] = value ?? null;
  }
  return values;
}
