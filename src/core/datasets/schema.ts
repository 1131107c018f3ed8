import type { SchemaElement } from "hyparquet";
import { stringifyJson } from "../../json/stringify";
import { Bytes, field, isObject, type Json, type JsonObject, numberOf } from "../../json/value";

/** `json` holds any value as JSON text, for what has no single type. */
export type ScalarType = "string" | "bytes" | "json" | "bool" | "int8" | "int32" | "int64" | "float32" | "float64";
/** The Parquet type of a column that a table hands on unchanged. Its values come from `RowBlock.storedColumns`. */
export type StoredType = Pick<
  SchemaElement,
  "type" | "type_length" | "converted_type" | "logical_type" | "precision" | "scale"
>;
/** A map is a list of structs with the fields `key` and `value`. */
export type ColumnType =
  ScalarType | { stored: StoredType } | { list: ColumnType; isMap?: boolean } | { struct: Field[] };

export interface Field {
  name: string;
  type: ColumnType;
  /** Some rows lack the field. A table must store null there, and our Parquet reader takes it out again. */
  isOptional?: boolean;
}

/** A `{ list: "int32" }` or `{ list: "int8" }` column: row `i` is `values[offsets[i], offsets[i + 1])`. */
export interface FlatLists {
  values: Int32Array | Uint32Array | Int8Array | Uint8Array;
  offsets: Int32Array | Uint32Array;
}

export type Column = (Json | undefined)[] | FlatLists;

export function numRowsOf(column: Column | undefined): number {
  return column === undefined || Array.isArray(column) ? (column?.length ?? 0) : column.offsets.length - 1;
}

export function columnsOfRows(schema: Field[], rows: JsonObject[]): Column[] {
  return schema.map(({ name }) => rows.map((row) => field(row, name)));
}

/** The values of some rows of flat lists, as the type that the schema gives. */
export function flatValues(
  { values, offsets }: FlatLists,
  type: ColumnType,
  start = 0,
  end = offsets.length - 1,
): Int32Array | Int8Array {
  const Typed = type === "int8" ? Int8Array : Int32Array;
  const part = values.subarray(offsets[start], offsets[end]);
  return part.BYTES_PER_ELEMENT === Typed.BYTES_PER_ELEMENT
    ? new Typed(part.buffer as ArrayBuffer, part.byteOffset, part.length)
    : new Typed(part);
}

/** A value in the form that the Arrow and Parquet libraries take for its type. */
export function storedValue(value: Json | undefined, type: ColumnType, isOptional = false): unknown {
  // Where null stands for a missing field, a real null is the JSON text.
  if (value === undefined || (value === null && !isOptional)) return null;
  if (type === "json") return stringifyJson(value);
  if (value === null) return null;
  if (type === "string" || type === "bool") return value;
  if (value instanceof Bytes) return value.bytes;
  if (type === "bytes") return Buffer.from(value as string);
  if (type === "int64") return BigInt(value as number | bigint);
  if (typeof type === "string") return numberOf(value);
  if ("stored" in type) {
    // Parquet stores unsigned integers in the bits of signed ones.
    if (type.stored.type === "INT32") return Number(value) | 0;
    return type.stored.type === "INT64" ? BigInt.asIntN(64, BigInt(value as bigint)) : (numberOf(value) ?? value);
  }
  if ("list" in type) return (value as Json[]).map((item) => storedValue(item, type.list));
  const object = isObject(value) ? value : {};
  return Object.fromEntries(
    type.struct.map((child) => [child.name, storedValue(field(object, child.name), child.type, child.isOptional)]),
  );
}
