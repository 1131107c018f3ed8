import * as arrow from "@uwdata/flechette";
import type { Metadata, TableCodec } from "../codec";
import {
  type Column,
  type ColumnType,
  type Field,
  type FlatLists,
  flatValues,
  numRowsOf,
  storedValue,
} from "../schema";

const END_OF_STREAM = new Uint8Array([0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0]);
const SCALAR_TYPES = {
  string: arrow.utf8,
  json: arrow.utf8,
  bool: arrow.bool,
  int8: arrow.int8,
  int32: arrow.int32,
  int64: arrow.int64,
  float32: arrow.float32,
  float64: arrow.float64,
  bytes: arrow.binary,
};

export function arrowFieldOf(name: string, type: ColumnType): arrow.Field {
  if (typeof type === "string") {
    const extension = type === "json" ? new Map([["ARROW:extension:name", "arrow.json"]]) : null;
    return arrow.field(name, SCALAR_TYPES[type](), true, extension);
  }
  if ("stored" in type) throw new Error("A stored type is written only to Parquet.");
  if ("list" in type) return arrow.field(name, arrow.list(arrowFieldOf("item", type.list)));
  return arrow.field(name, arrow.struct(type.struct.map((child) => arrowFieldOf(child.name, child.type))));
}

/** Arrow's own layout is values and offsets, so nothing is copied but the offsets. */
function flatColumn(lists: FlatLists, type: arrow.ListType, itemType: ColumnType): arrow.Column<unknown> {
  const values = flatValues(lists, itemType);
  const offsets = new Int32Array(lists.offsets).map((offset) => offset - lists.offsets[0]);
  const whole = { nullCount: 0, validity: new Uint8Array() };
  const items = new arrow.Batch({ ...whole, length: values.length, type: type.children[0].type, values });
  return new arrow.Column([
    new arrow.Batch({ ...whole, length: offsets.length - 1, type, offsets, children: [items] }),
  ]);
}

/** A whole stream: the schema, a batch if there are columns, and the end mark. */
function streamOf(schema: Field[], columns?: Column[]): Uint8Array {
  const fields = schema.map(({ name, type }) => arrowFieldOf(name, type));
  const children = schema.map(({ type, isOptional }, index) => {
    const column = columns?.[index];
    const arrowType = fields[index].type;
    if (!column) return new arrow.Column([], arrowType);
    if (!Array.isArray(column))
      return flatColumn(column, arrowType as arrow.ListType, (type as { list: ColumnType }).list);
    return arrow.columnFromArray(
      column.map((value) => storedValue(value, type, isOptional)),
      arrowType,
    );
  });
  return arrow.tableToIPC(new arrow.Table({ fields }, children), { format: "stream" }) as Uint8Array;
}

export function schemaMessage(fields: arrow.Field[], metadata: Metadata): Uint8Array {
  const columns = fields.map(({ type }) => new arrow.Column([], type));
  const stream = arrow.tableToIPC(new arrow.Table({ fields, metadata }, columns), { format: "stream" }) as Uint8Array;
  return stream.subarray(0, -END_OF_STREAM.length);
}

export const arrowCodec: TableCodec = {
  start: (schema) => streamOf(schema).subarray(0, -END_OF_STREAM.length),
  encode: (schema, columns) => ({
    numRows: numRowsOf(columns[0]),
    bytes: streamOf(schema, columns).subarray(arrowCodec.start(schema).length, -END_OF_STREAM.length),
  }),
  end: () => END_OF_STREAM,
};
