import {
  type Batch,
  CompressionType,
  type DataType,
  type Field,
  setCompressionCodec,
  Type,
  tableFromIPC,
} from "@uwdata/flechette";
import { decompress } from "fzstd";
import { loadBytes, type PortableBytes } from "../../../io/bytes";
import { float, type Json, objectOf } from "../../../json/value";
import { asDamage, binaryValue, integerValue, jsonValue, timestampValue } from "../columnar";
import type { Chunk, RowBlock } from "../dataset";
import { decodeLz4Frame } from "./lz4-frame";

export interface ArrowChunk extends Chunk {
  kind: "arrow";
  /** The schema first. */
  messages: PortableBytes[];
  columns?: string[];
}

// Nothing is written compressed: the library stores a buffer as it is when encoding does not shorten it.
const encode = (bytes: Uint8Array): Uint8Array => bytes;
setCompressionCodec(CompressionType.LZ4_FRAME, { encode, decode: decodeLz4Frame });
setCompressionCodec(CompressionType.ZSTD, { encode, decode: (bytes) => new Uint8Array(decompress(bytes)) });

export async function readArrow({ file, messages, columns }: ArrowChunk): Promise<RowBlock> {
  const guarded = <Result>(decode: () => Result): Result => {
    try {
      return decode();
    } catch (error) {
      throw asDamage(error, file, "Arrow");
    }
  };
  const pieces = await Promise.all(messages.map(loadBytes));
  const table = guarded(() => tableFromIPC(pieces, { useBigInt: true, useDate: true }));
  const fields = table.schema.fields
    .map((field, index) => ({ field, column: table.getChildAt(index) }))
    .filter(({ field }) => columns?.includes(field.name) ?? true);
  guarded(() => {
    for (const { column } of fields) {
      if (column.length !== table.numRows) throw new Error("its columns differ in length");
      column.data.forEach(checkBatch);
    }
  });
  return {
    numRows: table.numRows,
    numLines: 0,
    row: (index) => ({
      at: { file, row: index + 1 },
      value: guarded(() =>
        objectOf(fields.map(({ field, column }) => [field.name, fieldValue(column.at(index), field)])),
      ),
    }),
  };
}

/** The library trusts lengths and offsets, and would build a list of billions of items from a damaged one. */
function checkBatch({ type, length, values, offsets, sizes, children }: Batch<unknown>): void {
  const capacity = children?.[0]?.length ?? values?.length;
  const hasRanges = offsets && !sizes && type.typeId !== Type.Union && length > 0;
  // A boolean takes one bit.
  let isSound = length >= 0 && (hasRanges ? offsets.length > length : !values || length <= values.length * 8);
  for (let index = 0; isSound && hasRanges && index < length; index++) {
    isSound = offsets[index] >= 0 && offsets[index] <= offsets[index + 1] && offsets[index + 1] <= capacity;
  }
  if (type.typeId === Type.Struct) isSound &&= children.every((child) => child.length >= length);
  if (!isSound) throw new Error("a column does not fit its buffers");
  children?.forEach(checkBatch);
}

function fieldValue(value: unknown, { type, metadata }: Field): Json {
  const isJson = typeof value === "string" && metadata?.get("ARROW:extension:name") === "arrow.json";
  return isJson ? jsonValue(value) : asJson(value, type);
}

/** Values as Python sees them: a whole float stays a float, and a small 64-bit integer is a number. */
function asJson(value: unknown, type: DataType): Json {
  if (value === null || value === undefined) return null;
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "bigint") return integerValue(value);
  switch (type.typeId) {
    case Type.Dictionary:
      return asJson(value, type.dictionary);
    case Type.Float:
    case Type.Decimal:
      return float(value as number);
    case Type.Date:
    case Type.Timestamp:
      return timestampValue(value as Date)?.slice(0, type.typeId === Type.Date ? 10 : undefined) ?? null;
    case Type.List:
    case Type.LargeList:
    case Type.FixedSizeList:
    case Type.ListView:
    case Type.LargeListView:
      return Array.from(value as ArrayLike<unknown>, (item) => fieldValue(item, type.children[0]));
    case Type.Struct:
      return objectOf(
        type.children.map((child) => [child.name, fieldValue((value as Record<string, unknown>)[child.name], child)]),
      );
    case Type.Map: {
      const item = (type.children[0].type as { children: Field[] }).children[1];
      return objectOf((value as [unknown, unknown][]).map(([key, entry]) => [String(key), fieldValue(entry, item)]));
    }
    default:
      if (value instanceof Uint8Array) return binaryValue(value);
      return ArrayBuffer.isView(value) ? Array.from(value as Float64Array) : (value as Json);
  }
}
