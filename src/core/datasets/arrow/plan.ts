import { type DataType, type Field, Type, UnionMode } from "@uwdata/flechette";
import type { PortableBytes } from "../../../io/bytes";
import { RangeReader, type SeekableSource } from "../../../io/range-reader";
import { asDamage, check, chooseColumns, TOOL_STRUCTS } from "../columnar";
import type { FileReader, PlanOptions } from "../file-reader";
import { CHUNK_SIZE_IN_BYTES } from "../limits";
import type { StoredArray } from "./arrays";
import type { FlatTable } from "./flatbuffer";
import { type Contents, contentsOf, DICTIONARY, type Message } from "./messages";
import type { ArrowChunk, Batch } from "./read";
import { childrenOf, dictionaryFieldsIn, fieldsIn, schemaOf } from "./schema";

const FETCH_IN_BYTES = 16 << 20;
const SMALL_FETCH_IN_BYTES = 64 << 10;
const EMPTY = new Uint8Array();
const MISMATCH = "a batch does not fit the schema";

export async function openArrow(source: SeekableSource): Promise<FileReader> {
  try {
    const contents = await contentsOf(source, new RangeReader(source, (offset) => offset + SMALL_FETCH_IN_BYTES));
    const schema = schemaOf(contents.schema);
    const isToolStruct = ({ name, type }: Field): boolean => TOOL_STRUCTS.includes(name) && childrenOf(type).length > 1;
    return {
      format: "arrow",
      warnings: [],
      columns: schema.fields.map(({ name }) => name),
      toolColumns: schema.fields.filter((field) => fieldsIn(field).some(isToolStruct)).map(({ name }) => name),
      types: async () => (await import("./types")).typedColumnsOf(schema),
      async *chunks(options) {
        try {
          yield* plan(source, contents, schema.fields, options);
        } catch (error) {
          throw asDamage(error, source.name, "Arrow");
        }
      },
    };
  } catch (error) {
    throw asDamage(error, source.name, "Arrow");
  }
}

function numBuffersOf(type: DataType, isOld: boolean): number {
  switch (type.typeId) {
    case Type.Null:
    case Type.RunEndEncoded:
      return 0;
    case Type.Struct:
    case Type.FixedSizeList:
      return 1;
    case Type.Union:
      return Number(isOld) + (type.mode === UnionMode.Dense ? 2 : 1);
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Binary:
    case Type.LargeBinary:
    case Type.ListView:
    case Type.LargeListView:
      return 3;
    default:
      return 2;
  }
}

/** Where the arrays of the wanted columns are. Only their buffers are ever read. */
async function batchOf(
  header: FlatTable | undefined,
  { bodyOffset, bodySize, isOld }: Message,
  types: DataType[],
  wanted: number[],
  reader: RangeReader,
): Promise<Batch> {
  check(header, MISMATCH);
  const [nodes, regions, variadic] = [header.integers(1, 2), header.integers(2, 2), header.integers(4, 1)];
  let [nextNode, nextRegion, nextVariadic] = [0, 0, 0];
  const arrayOf = async (type: DataType, isWanted: boolean): Promise<StoredArray> => {
    const [length, numNulls] = nodes[nextNode++] ?? [];
    const isView = type.typeId === Type.Utf8View || type.typeId === Type.BinaryView;
    const extra = isView ? variadic[nextVariadic++]?.[0] : 0;
    const end = nextRegion + numBuffersOf(type, isOld) + extra;
    check(length >= 0 && Number.isSafeInteger(length) && extra >= 0 && end <= regions.length, MISMATCH);
    const buffers: PortableBytes[] = [];
    for (; nextRegion < end; nextRegion++) {
      const [offset, size] = regions[nextRegion];
      const isInside = offset >= 0 && size > 0 && offset % 8 === 0 && offset + size <= bodySize;
      check(size === 0 || isInside, "a buffer lies outside its batch");
      if (isWanted) buffers.push(size === 0 ? EMPTY : await reader.portable(bodyOffset + offset, size));
    }
    const children: StoredArray[] = [];
    for (const child of childrenOf(type)) children.push(await arrayOf(child.type, isWanted));
    return { length, numNulls, buffers, children };
  };
  const numRows = header.integer(0, 8);
  const arrays: StoredArray[] = [];
  for (const [index, type] of types.entries()) {
    const array = await arrayOf(type, wanted.includes(index));
    check(array.length === numRows, "its columns differ in length");
    if (wanted.includes(index)) arrays.push(array);
  }
  check(numRows >= 0 && numRows < 2 ** 31 && nextNode === nodes.length && nextRegion === regions.length, MISMATCH);
  return { numRows, arrays, codec: header.table(3)?.integer(0, 1) };
}

async function* plan(
  source: SeekableSource,
  contents: Contents,
  fields: Field[],
  options: PlanOptions,
): AsyncIterable<ArrowChunk> {
  const { start, end } = options.rows ?? { start: 0, end: Infinity };
  const fetchSize = options.isSample ? SMALL_FETCH_IN_BYTES : FETCH_IN_BYTES;
  const reader = new RangeReader(source, (offset) => offset + fetchSize);
  const choice = chooseColumns(
    fields.map(({ name }) => name),
    options,
  );
  const types = fields.map(({ type }) => type);
  const dictionaryFields = dictionaryFieldsIn(choice.wanted.map((index) => fields[index]));
  const schema = { bytes: new Uint8Array(contents.schema.bytes), pointer: contents.schema.pointer };
  // The dictionaries that are in force, which every chunk needs.
  let dictionaries: Batch[] = [];
  let batches: Batch[] = [];
  let [rowsBefore, rowsSeen, bytesBefore] = [0, 0, 0];
  const cut = (bytesSeen: number): ArrowChunk => {
    const sizeInBytes = bytesSeen - bytesBefore;
    const chunk = { kind: "arrow", file: source.name, sizeInBytes, rowsBefore, ...choice, schema, batches } as const;
    [batches, rowsBefore, bytesBefore] = [[...dictionaries], rowsSeen, bytesSeen];
    return chunk;
  };
  for await (const message of contents.messages(reader)) {
    const { type, offset, header } = message;
    if (rowsSeen > rowsBefore && (offset - bytesBefore >= CHUNK_SIZE_IN_BYTES / 2 || rowsSeen >= end)) {
      const chunk = cut(offset);
      if (rowsSeen > start) yield chunk;
      if (rowsSeen >= end) return;
    }
    if (type !== DICTIONARY) {
      const batch = await batchOf(header, message, types, choice.wanted, reader);
      batches.push(batch);
      rowsSeen += batch.numRows;
      continue;
    }
    const dictionary = { id: header.integer(0, 8), isDelta: header.integer(2, 1) !== 0 };
    const valueType = dictionaryFields.get(dictionary.id)?.type;
    if (!valueType) continue;
    const batch = { ...(await batchOf(header.table(1), message, [valueType], [0], reader)), dictionary };
    if (!dictionary.isDelta) dictionaries = dictionaries.filter((other) => other.dictionary?.id !== dictionary.id);
    dictionaries.push(batch);
    batches.push(batch);
  }
  // The last chunk comes even when it is not wanted, so that the caller can count on from it.
  yield cut(source.sizeInBytes);
}
