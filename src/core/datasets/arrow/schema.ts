import { isUtf8 } from "node:buffer";
import type { DataType, Field, Schema } from "@uwdata/flechette";
import { Type } from "@uwdata/flechette";
import { decodeSchema } from "@uwdata/flechette/src/decode/schema.js";
import { check, MAX_TABLE_DEPTH } from "../columnar";
import { FlatTable } from "./flatbuffer";

/** A schema as plain data: the FlatBuffer that holds it, and its place there. */
export interface PortableSchema {
  bytes: Uint8Array;
  pointer: number;
}

const NUM_CHILDREN = new Map<number, number>([
  ...[Type.List, Type.LargeList, Type.FixedSizeList, Type.ListView, Type.LargeListView, Type.Map].map(
    (type) => [type, 1] as const,
  ),
  [Type.RunEndEncoded, 2],
]);

/** The sizes in bytes of the numbers that a type has. */
const TYPE_NUMBERS = new Map<number, (2 | 4)[]>([
  ...[Type.Float, Type.Date, Type.Timestamp, Type.Interval, Type.Duration, Type.Union].map((type): [number, 2[]] => [
    type,
    [2],
  ]),
  ...[Type.Int, Type.FixedSizeBinary, Type.FixedSizeList].map((type): [number, 4[]] => [type, [4]]),
  [Type.Time, [2, 4]],
  [Type.Decimal, [4, 4, 4]],
]);

export function childrenOf(type: DataType): Field[] {
  return "children" in type ? type.children : [];
}

/**
 * The library trusts the length of every list and string, so each is read here first, which throws if it does not fit.
 * The slots are those of Arrow's Schema.fbs.
 */
export function schemaOf(table: FlatTable): Schema {
  // Fields may share their parts, so a small buffer could describe billions of them.
  let budget = 16 * table.bytes.length;
  const visitText = (owner: FlatTable, slot: number): void => {
    const text = owner.vector(slot, 1);
    budget -= 8 + text.length / 16;
    check(budget > 0, "its schema cannot be decoded");
  };
  const visitMetadata = (owner: FlatTable, slot: number): void => {
    for (const entry of owner.tables(slot)) for (const part of [0, 1]) visitText(entry, part);
  };
  const visitField = (field: FlatTable, depth: number): void => {
    visitText(field, 0);
    visitMetadata(field, 6);
    const [typeId, type, children] = [field.integer(2, 1), field.table(3), field.tables(5)];
    check(
      type && typeId > 0 && depth <= MAX_TABLE_DEPTH && isUtf8(field.vector(0, 1)),
      "its schema has a faulty field",
    );
    const isOpen = typeId === Type.Struct || typeId === Type.Union;
    check(isOpen || children.length === (NUM_CHILDREN.get(typeId) ?? 0), "its schema has a faulty field");
    if (typeId === Type.Timestamp || typeId === Type.Union) type.vector(1, typeId === Type.Union ? 4 : 1);
    for (const [slot, size] of TYPE_NUMBERS.get(typeId)?.entries() ?? []) type.integer(slot, size);
    field.table(4)?.table(1)?.integer(0, 4);
    for (const child of children) visitField(child, depth + 1);
  };
  check(table.integer(0, 2) === 0, "its numbers are big-endian");
  visitMetadata(table, 2);
  for (const field of table.tables(1)) visitField(field, 0);
  const schema = decodeSchema(table.bytes, table.pointer, 4);
  for (const field of schema.fields.flatMap(fieldsIn)) field.name ??= "";
  return schema;
}

/** For the schema message in a Parquet file. A damaged one is ignored, since the rows do not depend on it. */
export function schemaOfMessage(message: Buffer): Schema | undefined {
  try {
    const header = new FlatTable(message.subarray(message.readInt32LE(0) === -1 ? 8 : 4), 0).table(2);
    return header && schemaOf(header);
  } catch {
    return undefined;
  }
}

/** A field and all fields inside it. */
export function fieldsIn(field: Field): Field[] {
  const { type } = field;
  return [field, ...childrenOf(type.typeId === Type.Dictionary ? type.dictionary : type).flatMap(fieldsIn)];
}

/** The fields of the values of these fields' dictionaries, by their ids. */
export function dictionaryFieldsIn(fields: Field[]): Map<number, Field> {
  return new Map(
    fields.flatMap(fieldsIn).flatMap(({ type, ...field }) => {
      return type.typeId === Type.Dictionary ? [[type.id, { ...field, type: type.dictionary }] as const] : [];
    }),
  );
}
