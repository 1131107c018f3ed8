// What the stored values of a Parquet column mean, as Python sees them.
import type { SchemaElement } from "hyparquet";
import { convert, DEFAULT_PARSERS, parseFloat16 } from "hyparquet/src/convert.js";
import { decodeVariantColumn } from "hyparquet/src/variant.js";
import { asBuffer } from "../../../io/bytes";
import { Bytes, float, type Json, objectOf } from "../../../json/value";
import {
  binaryValue,
  check,
  dateValue,
  decimalValue,
  integerValue,
  jsonValue,
  timestampValue,
  timeValue,
  uuidValue,
} from "../columnar";
import { annotationOf, type Leaf } from "./layout";

/** It takes a boolean, a number, a bigint or a Buffer, by the physical type, and a string for text. */
export type Converter = (value: never) => Json;

const [BYTES, FIXED] = ["BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"];
const PHYSICAL_TYPES: [annotation: RegExp, types: string[]][] = [
  [/^(STRING|UTF8|JSON|ENUM|BSON|GEO.*)$/, [BYTES]],
  [/^(DATE|TIME_MILLIS|U?INT_(8|16|32))$/, ["INT32"]],
  [/^(TIMESTAMP.*|TIME_MICROS|U?INT_64)$/, ["INT64"]],
  [/^(TIME|INTEGER)$/, ["INT32", "INT64"]],
  [/^(UUID|FLOAT16|INTERVAL)$/, [FIXED]],
  [/^DECIMAL$/, ["INT32", "INT64", BYTES, FIXED]],
  [/^(LIST|MAP.*)$/, []],
];
const TICKS_PER_SECOND = { MILLIS: 1e3, MICROS: 1e6, NANOS: 1e9 };

export function isText(element: SchemaElement): boolean {
  return ["STRING", "UTF8", "JSON"].includes(annotationOf(element) ?? "");
}

function int96Nanoseconds(value: bigint): bigint {
  const JULIAN_DAY_OF_1970 = 2440588n;
  return ((value >> 64n) - JULIAN_DAY_OF_1970) * 86_400_000_000_000n + BigInt.asUintN(64, value);
}

/** Values that can be written again with no loss. Nothing where they serve as they are. */
export function storedConverterOf({ element }: Leaf): Converter | undefined {
  if (element.type === "INT96") return int96Nanoseconds;
  return element.type?.endsWith(BYTES) && !isText(element) ? (bytes: Buffer) => new Bytes(bytes) : undefined;
}

/** Nothing where the stored values serve as they are. */
export function converterOf({ element, isInVariant }: Leaf): Converter | undefined {
  const { type, logical_type: logical } = element;
  const annotation = annotationOf(element) ?? "";
  const allowed = PHYSICAL_TYPES.find(([pattern]) => pattern.test(annotation))?.[1];
  check(allowed?.includes(type ?? "") ?? true, "a column's two types do not go together");
  if (isInVariant && !isText(element)) {
    const decoder = { element, parsers: DEFAULT_PARSERS, utf8: false } as Parameters<typeof convert>[1];
    return (value) => convert([value], decoder)[0];
  }
  if (annotation.startsWith("TIME")) {
    const unit = logical && "unit" in logical ? logical.unit : annotation.endsWith("MILLIS") ? "MILLIS" : "MICROS";
    const ticksPerSecond = TICKS_PER_SECOND[unit];
    return annotation.startsWith("TIMESTAMP")
      ? (ticks: bigint) => timestampValue(ticks, ticksPerSecond)
      : (ticks: number | bigint) => timeValue(Number(ticks), ticksPerSecond);
  }
  if (annotation.startsWith("UINT") || (logical?.type === "INTEGER" && !logical.isSigned))
    return type === "INT32"
      ? (value: number) => value >>> 0
      : (value: bigint) => integerValue(BigInt.asUintN(64, value));
  switch (annotation) {
    case "STRING":
    case "UTF8":
      return undefined;
    case "JSON":
      return jsonValue;
    case "DATE":
      return dateValue;
    case "UUID":
      return uuidValue;
    case "FLOAT16":
      return (bytes: Buffer) => float(parseFloat16(bytes) as number);
    case "GEOMETRY":
    case "GEOGRAPHY":
      return DEFAULT_PARSERS.geometryFromBytes;
    case "DECIMAL": {
      const { precision = Infinity, scale = 0 } = logical?.type === "DECIMAL" ? logical : element;
      return (value: Buffer | number | bigint) => decimalValue(value, precision, scale);
    }
  }
  if (type === "INT96") return (value: bigint) => timestampValue(int96Nanoseconds(value), 1e9);
  if (type === "INT64") return integerValue;
  if (type === "FLOAT" || type === "DOUBLE") return float;
  return type?.endsWith(BYTES) ? binaryValue : undefined;
}

export function variantValue(parts: Json): Json {
  const asJson = (value: unknown): Json => {
    if (typeof value === "bigint") return integerValue(value);
    if (typeof value !== "object" || value === null) return (value ?? null) as Json;
    if (value instanceof Date) return value.toJSON();
    if (value instanceof Uint8Array) return binaryValue(asBuffer(value));
    if (Array.isArray(value)) return value.map(asJson);
    return objectOf(Object.entries(value).map(([key, item]) => [key, asJson(item)]));
  };
  return asJson(decodeVariantColumn(parts, DEFAULT_PARSERS));
}
