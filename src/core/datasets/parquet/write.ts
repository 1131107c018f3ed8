import { ByteWriter, ParquetWriter } from "hyparquet-writer";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { snappyCompress } from "hysnappy";
import { bytesOf } from "../../../io/bytes";
import type { RowGroup, TableCodec } from "../codec";
import { type Field, type FlatLists, flatValues, numRowsOf, type ScalarType, storedValue } from "../schema";
import { optionalFieldsMetadata } from "./optional-fields";
import { isText } from "./values";

// The writer has its own version of hyparquet, with its own types.
type ColumnChunk = RowGroup["columns"][number];
type SchemaElement = ParquetWriter["schema"][number];

const MAGIC = new TextEncoder().encode("PAR1");
// This function starts afresh each time. A kept compressor gives bytes that depend on what it packed before.
const COMPRESSORS = { SNAPPY: snappyCompress };
const PAGE_SIZE_IN_VALUES = 1 << 18;
const SCALAR_ELEMENTS: Record<ScalarType, Omit<SchemaElement, "name">> = {
  string: { type: "BYTE_ARRAY", converted_type: "UTF8" },
  bytes: { type: "BYTE_ARRAY" },
  json: { type: "BYTE_ARRAY", converted_type: "JSON" },
  bool: { type: "BOOLEAN" },
  int8: { type: "INT32", converted_type: "INT_8" },
  int32: { type: "INT32" },
  int64: { type: "INT64" },
  float32: { type: "FLOAT" },
  float64: { type: "DOUBLE" },
};

/** With `isBare`, values that are stored as they come have no annotation, so that the library leaves them alone. */
function elementsOf({ name, type }: Field, isBare: boolean): SchemaElement[] {
  const element = { name, repetition_type: "OPTIONAL" } as const;
  // The library would make its own JSON text, without whole floats and big integers.
  if (typeof type === "string")
    return [{ ...element, ...SCALAR_ELEMENTS[isBare && type === "json" ? "string" : type] }];
  if ("stored" in type) {
    const { stored } = type;
    const bare = isText({ name, ...stored })
      ? SCALAR_ELEMENTS.string
      : { type: stored.type, type_length: stored.type_length };
    return [{ ...element, ...(isBare ? bare : stored) } as SchemaElement];
  }
  if ("struct" in type)
    return [
      { ...element, num_children: type.struct.length },
      ...type.struct.flatMap((child) => elementsOf(child, isBare)),
    ];
  const [item, ...rest] = elementsOf({ name: "element", type: type.list }, isBare);
  if (!type.isMap) {
    const list = { name: "list", repetition_type: "REPEATED", num_children: 1 } as const;
    return [{ ...element, converted_type: "LIST", num_children: 1 }, list, item, ...rest];
  }
  return [
    { ...element, converted_type: "MAP", num_children: 1 },
    { ...item, name: "key_value", repetition_type: "REPEATED" },
    { ...rest[0], repetition_type: "REQUIRED" },
    ...rest.slice(1),
  ];
}

function schemaOf(fields: Field[], isBare = false): SchemaElement[] {
  return [{ name: "schema", num_children: fields.length }, ...fields.flatMap((field) => elementsOf(field, isBare))];
}

function writeValues(writer: ByteWriter, field: Field, data: unknown[]): ColumnChunk[] {
  const schema = schemaOf([field], true);
  const parquet = new ParquetWriter({ writer: new ByteWriter(), schema, statistics: false, compressors: COMPRESSORS });
  // Its constructor wrote the file's first bytes, which a batch must not have.
  parquet.writer = writer;
  parquet.write({ columnData: [{ name: field.name, data, offsetIndex: false }], rowGroupSize: data.length });
  return parquet.row_groups[0].columns;
}

/** The library visits every value several times. Here the levels are one run for each list, and values are copied. */
function writeFlatLists(writer: ByteWriter, name: string, lists: FlatLists): ColumnChunk {
  const [EMPTY_LIST, HAS_VALUE] = [1, 3];
  const { offsets } = lists;
  const offset = writer.offset;
  let [totalValues, savedBytes] = [0, 0];
  const run = (levels: ByteWriter, length: number, level: number): void => {
    if (length === 0) return;
    levels.appendVarInt(length * 2);
    levels.appendUint8(level);
  };
  for (let start = 0, end = 0; start < offsets.length - 1; start = end) {
    const [repetitions, definitions] = [new ByteWriter(), new ByteWriter()];
    let numEmpty = 0;
    for (; end < offsets.length - 1 && offsets[end] - offsets[start] < PAGE_SIZE_IN_VALUES; end++) {
      const length = offsets[end + 1] - offsets[end];
      run(repetitions, 1, 0);
      run(repetitions, Math.max(length - 1, 0), 1);
      run(definitions, length || 1, length ? HAS_VALUE : EMPTY_LIST);
      if (length === 0) numEmpty++;
    }
    const values = flatValues(lists, "int32", start, end);
    const compressed = snappyCompress(bytesOf(values));
    const levelsSize = repetitions.offset + definitions.offset;
    writePageHeader(writer, {
      type: "DATA_PAGE_V2",
      uncompressed_page_size: levelsSize + values.byteLength,
      compressed_page_size: levelsSize + compressed.length,
      data_page_header_v2: {
        num_values: values.length + numEmpty,
        num_nulls: numEmpty,
        num_rows: end - start,
        encoding: "PLAIN",
        definition_levels_byte_length: definitions.offset,
        repetition_levels_byte_length: repetitions.offset,
        is_compressed: true,
      },
    });
    for (const bytes of [repetitions.getBytes(), definitions.getBytes(), compressed]) writer.appendBytes(bytes);
    totalValues += values.length + numEmpty;
    savedBytes += values.byteLength - compressed.length;
  }
  return {
    file_offset: BigInt(offset),
    meta_data: {
      type: "INT32",
      encodings: ["PLAIN", "RLE"],
      path_in_schema: [name, "list", "element"],
      codec: "SNAPPY",
      num_values: BigInt(totalValues),
      total_compressed_size: BigInt(writer.offset - offset),
      total_uncompressed_size: BigInt(writer.offset - offset + savedBytes),
      data_page_offset: BigInt(offset),
    },
  };
}

function movedBy(rowGroup: RowGroup, offset: bigint): RowGroup {
  const columns = rowGroup.columns.map(({ file_offset, meta_data: meta }) => ({
    file_offset: file_offset + offset,
    meta_data: meta && {
      ...meta,
      data_page_offset: meta.data_page_offset + offset,
      dictionary_page_offset:
        meta.dictionary_page_offset === undefined ? undefined : meta.dictionary_page_offset + offset,
    },
  }));
  return { ...rowGroup, columns };
}

export const parquetCodec: TableCodec = {
  start: () => MAGIC,
  encode(schema, columns) {
    const writer = new ByteWriter();
    const chunks = schema.flatMap((field, index) => {
      const column = columns[index];
      if (!Array.isArray(column)) return writeFlatLists(writer, field.name, column);
      return writeValues(
        writer,
        field,
        column.map((value) => storedValue(value, field.type, field.isOptional)),
      );
    });
    const numRows = numRowsOf(columns[0]);
    const total_byte_size = chunks.reduce((sum, { meta_data }) => sum + (meta_data?.total_uncompressed_size ?? 0n), 0n);
    const rowGroup = { columns: chunks, total_byte_size, num_rows: BigInt(numRows) };
    return { numRows, bytes: new Uint8Array(writer.getBuffer()), rowGroup };
  },
  end(schema, batches, metadata) {
    const entries = [...optionalFieldsMetadata(schema), ...[...metadata].map(([key, value]) => ({ key, value }))];
    const writer = new ByteWriter();
    const row_groups = batches.flatMap(({ rowGroup, offsetInBytes }) =>
      rowGroup ? movedBy(rowGroup, BigInt(offsetInBytes)) : [],
    );
    writeMetadata(writer, {
      version: 2,
      created_by: "tokenloom",
      schema: schemaOf(schema),
      num_rows: row_groups.reduce((sum, { num_rows }) => sum + num_rows, 0n),
      row_groups,
      key_value_metadata: entries.length > 0 ? entries : undefined,
      metadata_length: 0,
    });
    writer.appendBytes(MAGIC);
    return writer.getBytes();
  },
};
