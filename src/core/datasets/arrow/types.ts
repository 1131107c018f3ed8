// The Parquet types that hold Arrow's, as pyarrow chooses them.
import { type Field as ArrowField, type DataType, type Schema, Type } from "@uwdata/flechette";
import { featuresIn, type TypedColumn } from "../kept-types";
import type { ColumnType, Field, StoredType } from "../schema";
import { childrenOf } from "./schema";

const UNITS = ["MILLIS", "MILLIS", "MICROS", "NANOS"] as const;

function storedTypeOf(type: DataType, extension: string | undefined): StoredType | undefined {
  const fixed = (type_length: number): StoredType => ({ type: "FIXED_LEN_BYTE_ARRAY", type_length });
  switch (type.typeId) {
    case Type.Null:
      return { type: "INT32", logical_type: { type: "NULL" } };
    case Type.Bool:
      return { type: "BOOLEAN" };
    case Type.Int: {
      const annotation = `${type.signed ? "" : "U"}INT_${type.bitWidth}` as const;
      const isPlain = type.signed && type.bitWidth >= 32;
      return { type: type.bitWidth === 64 ? "INT64" : "INT32", converted_type: isPlain ? undefined : annotation };
    }
    case Type.Float:
      if (type.precision === 0) return { ...fixed(2), logical_type: { type: "FLOAT16" } };
      return { type: type.precision === 1 ? "FLOAT" : "DOUBLE" };
    case Type.Decimal: {
      const { precision, scale } = type;
      const isWritable = scale >= 0 && scale <= precision;
      return isWritable ? { ...fixed(type.bitWidth / 8), converted_type: "DECIMAL", precision, scale } : undefined;
    }
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Utf8View:
      return { type: "BYTE_ARRAY", converted_type: extension === "arrow.json" ? "JSON" : "UTF8" };
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
      return { type: "BYTE_ARRAY" };
    case Type.FixedSizeBinary:
      return { ...fixed(type.stride), logical_type: extension === "arrow.uuid" ? { type: "UUID" } : undefined };
    case Type.Date:
      return { type: "INT32", converted_type: "DATE" };
    case Type.Duration:
      return { type: "INT64" };
    case Type.Time: {
      const logical_type = { type: "TIME", unit: UNITS[type.unit], isAdjustedToUTC: false } as const;
      return { type: type.bitWidth === 64 ? "INT64" : "INT32", logical_type };
    }
    case Type.Timestamp: {
      const isAdjustedToUTC = Boolean(type.timezone);
      return { type: "INT64", logical_type: { type: "TIMESTAMP", unit: UNITS[type.unit], isAdjustedToUTC } };
    }
    default:
      return undefined;
  }
}

function typeOf({ type, ...field }: ArrowField): ColumnType | undefined {
  if (type.typeId === Type.Dictionary) return typeOf({ ...field, type: type.dictionary });
  const children = childrenOf(type);
  if (children.length === 0 || type.typeId === Type.Union || type.typeId === Type.RunEndEncoded) {
    const stored = storedTypeOf(type, field.metadata?.get("ARROW:extension:name"));
    return stored && { stored };
  }
  const isMap = type.typeId === Type.Map;
  if (type.typeId !== Type.Struct && !isMap) {
    const list = typeOf(children[0]);
    return list && { list };
  }
  const struct = (isMap ? childrenOf(children[0].type) : children).map((child, index) => ({
    name: isMap ? ["key", "value"][index] : child.name,
    type: typeOf(child),
  }));
  if (!struct.every((child): child is Field => child.type !== undefined)) return undefined;
  return isMap ? { list: { struct }, isMap } : { struct };
}

export function typedColumnsOf({ fields, metadata }: Schema): TypedColumn[] {
  const features = featuresIn(metadata);
  return fields.map((arrowField) => {
    const { name } = arrowField;
    const type = typeOf(arrowField);
    return { name, field: type && { name, type }, arrowField, feature: features.get(name) };
  });
}
