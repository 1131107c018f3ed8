// Arrow's arrays as JSON values. No JavaScript library checks lengths and offsets against the buffers, so this does,
// as pyarrow's full validation does, before anything is built from them.
import {
  type DataType,
  DateUnit,
  type Field,
  IntervalUnit,
  type IntType,
  TimeUnit,
  Type,
  UnionMode,
  type UnionType,
} from "@uwdata/flechette";
import { parseFloat16 } from "hyparquet/src/convert.js";
import type { PortableBytes } from "../../../io/bytes";
import { Bytes, float, type Json, objectOf } from "../../../json/value";
import {
  binaryValue,
  check,
  dateValue,
  decimalValue,
  integerValue,
  jsonValue,
  keyText,
  objectBuilder,
  textValue,
  timestampValue,
  timeValue,
  uuidValue,
} from "../columnar";
import { childrenOf } from "./schema";

export interface StoredArray {
  length: number;
  numNulls: number;
  buffers: PortableBytes[];
  children: StoredArray[];
}

type At<Value = Json> = (index: number) => Value;

export interface Cells<Value = Json> {
  length: number;
  at: At<Value>;
}

export interface ArrayContext {
  load(bytes: PortableBytes): Buffer;
  dictionaries: Map<number, Cells>;
  /** Gives values for a Parquet writer, in the stored types of `types.ts`, in place of values to show. */
  isStored: boolean;
  /** Nulls take no bytes and list views may overlap, so a small file could stand for a row of any size. */
  budget: { numItemsLeft: number };
}

export const MAX_ITEMS_IN_ROW = 1 << 24;
const TOO_SHORT = "a column does not fit its buffers";
const MILLISECONDS_A_DAY = 86_400_000;

export function cellsOf(field: Field, array: StoredArray, context: ArrayContext): Cells {
  const { length, numNulls } = array;
  const { type } = field;
  const buffers = array.buffers.map(context.load);
  const children = childrenOf(type).map((child, index) => cellsOf(child, array.children[index], context));
  if (type.typeId === Type.Null || length === 0) return { length, at: () => null };
  if (type.typeId === Type.Union) return { length, at: unionReader(type, length, buffers, children) };
  if (type.typeId === Type.RunEndEncoded) return { length, at: runsReader(length, children) };
  const [validity, ...rest] = buffers;
  const at =
    type.typeId === Type.Struct || children.length > 0
      ? nestedReader(type, length, rest, children, context)
      : scalarReader(field, length, rest, context);
  if (numNulls === 0) return { length, at };
  const isValid = bitsOf(validity, length);
  let numFound = 0;
  for (let index = 0; index < length; index++) if (!isValid(index)) numFound++;
  check(numFound === numNulls || numNulls === -1, "a column has the wrong number of nulls");
  return { length, at: (index) => (isValid(index) ? at(index) : null) };
}

function bitsOf(bytes: Buffer, length: number): At<boolean> {
  check(length <= bytes.length * 8, TOO_SHORT);
  return (index) => ((bytes[index >> 3] >> (index & 7)) & 1) === 1;
}

function numbersOf<Numbers>(
  Typed: { new (buffer: ArrayBuffer, offset: number, length: number): Numbers; BYTES_PER_ELEMENT: number },
  bytes: Buffer,
  length: number,
): Numbers {
  check(length * Typed.BYTES_PER_ELEMENT <= bytes.length, TOO_SHORT);
  const aligned = bytes.byteOffset % Typed.BYTES_PER_ELEMENT === 0 ? bytes : new Uint8Array(bytes);
  return new Typed(aligned.buffer as ArrayBuffer, aligned.byteOffset, length);
}

function integersOf(type: IntType, bytes: Buffer, length: number): At<number | bigint> {
  const values = numbersOf(type.values as Int32ArrayConstructor, bytes, length) as ArrayLike<number | bigint>;
  return type.bitWidth === 64 ? (index) => integerValue(values[index] as bigint) : (index) => values[index];
}

function positionsOf(bytes: Buffer, length: number, isLarge: boolean): ArrayLike<number> {
  if (!isLarge) return numbersOf(Int32Array, bytes, length);
  const halves = numbersOf(Int32Array, bytes, 2 * length);
  return new Float64Array(length).map((_, index) => (halves[2 * index] >>> 0) + halves[2 * index + 1] * 2 ** 32);
}

/** Value `i` spans `[offsets[i], offsets[i + 1])` of `capacity` bytes or items. */
function offsetsOf(bytes: Buffer, length: number, isLarge: boolean, capacity: number): ArrayLike<number> {
  const offsets = positionsOf(bytes, length + 1, isLarge);
  let isSound = offsets[0] >= 0 && offsets[length] <= capacity;
  for (let index = 0; index < length; index++) isSound &&= offsets[index] <= offsets[index + 1];
  check(isSound, TOO_SHORT);
  return offsets;
}

function slicesOf(bytes: Buffer, length: number, width: number): At<Buffer> {
  check(width >= 0 && length * width <= bytes.length, TOO_SHORT);
  return (index) => bytes.subarray(index * width, (index + 1) * width);
}

function scalarReader({ type, metadata }: Field, length: number, buffers: Buffer[], context: ArrayContext): At {
  const { isStored } = context;
  const [bytes, ...data] = buffers;
  const extension = isStored ? undefined : metadata?.get("ARROW:extension:name");
  const binary = isStored ? (value: Buffer) => new Bytes(value) : extension === "arrow.uuid" ? uuidValue : binaryValue;
  const isText = [Type.Utf8, Type.LargeUtf8, Type.Utf8View].some((id) => id === type.typeId);
  const spanValue: typeof textValue | ((source: Buffer, start: number, end: number) => Json) = !isText
    ? (source: Buffer, start: number, end: number) => binary(source.subarray(start, end))
    : extension === "arrow.json"
      ? (source: Buffer, start: number, end: number) => jsonValue(textValue(source, start, end))
      : textValue;
  switch (type.typeId) {
    case Type.Utf8:
    case Type.Binary:
    case Type.LargeUtf8:
    case Type.LargeBinary: {
      const offsets = offsetsOf(bytes, length, type.offsets === BigInt64Array, data[0].length);
      return (index) => spanValue(data[0], offsets[index], offsets[index + 1]);
    }
    case Type.Utf8View:
    case Type.BinaryView: {
      // A view is a size and up to 12 bytes, or else a size, the first 4 bytes, a buffer's index and an offset.
      const views = numbersOf(Int32Array, bytes, 4 * length);
      return (index) => {
        const size = views[4 * index];
        if (size >= 0 && size <= 12) {
          const end = 16 * index + 4 + size;
          for (let at = end; at < 16 * (index + 1); at++) check(bytes[at] === 0, TOO_SHORT);
          return spanValue(bytes, end - size, end);
        }
        const [source, start] = [data[views[4 * index + 2]], views[4 * index + 3]];
        const isInside = source && size > 0 && start >= 0 && start + size <= source.length;
        check(isInside && source.readInt32LE(start) === views[4 * index + 1], TOO_SHORT);
        return spanValue(source, start, start + size);
      };
    }
    case Type.FixedSizeBinary:
      return mapped(slicesOf(bytes, length, type.stride), binary);
    case Type.Bool:
      return bitsOf(bytes, length);
    case Type.Int:
      return integersOf(type, bytes, length);
    case Type.Float: {
      if (type.precision === 0)
        return mapped(slicesOf(bytes, length, 2), isStored ? binary : (half) => float(parseFloat16(half) as number));
      const values = numbersOf(type.values as Float64ArrayConstructor, bytes, length);
      return (index) => float(values[index]);
    }
    case Type.Decimal:
      return mapped(slicesOf(bytes, length, type.bitWidth / 8), (value) => {
        const bigEndian = Buffer.from(value).reverse();
        return isStored ? new Bytes(bigEndian) : decimalValue(bigEndian, type.precision, type.scale);
      });
    case Type.Dictionary: {
      const dictionary = context.dictionaries.get(type.id);
      return mapped(integersOf(type.indices, bytes, length), (key) => {
        check(dictionary && key >= 0 && key < dictionary.length, "a value is not in its dictionary");
        return dictionary.at(Number(key));
      });
    }
    default:
      return temporalReader(type, length, bytes, isStored);
  }
}

function mapped<Value>(at: At<Value>, convert: (value: Value) => Json): At {
  return (index) => convert(at(index));
}

function temporalReader(type: DataType, length: number, bytes: Buffer, isStored: boolean): At {
  const ticksOf = (is64: boolean): At<bigint> => {
    const values = is64 ? numbersOf(BigInt64Array, bytes, length) : numbersOf(Int32Array, bytes, length);
    return (index) => BigInt(values[index]);
  };
  switch (type.typeId) {
    case Type.Duration:
      return mapped(ticksOf(true), integerValue);
    case Type.Date:
      return mapped(ticksOf(type.unit !== DateUnit.DAY), (ticks) => {
        const days = Number(ticks) / (type.unit === DateUnit.DAY ? 1 : MILLISECONDS_A_DAY);
        check(Number.isInteger(days), "a date is no whole day");
        return isStored ? days : dateValue(days);
      });
    case Type.Time:
    case Type.Timestamp:
      return mapped(ticksOf(type.typeId === Type.Timestamp || type.bitWidth === 64), (ticks) => {
        // Parquet's coarsest unit is the millisecond.
        if (isStored) return type.unit === TimeUnit.SECOND ? ticks * 1000n : ticks;
        const ticksPerSecond = 1000 ** type.unit;
        return type.typeId === Type.Time
          ? timeValue(Number(ticks), ticksPerSecond)
          : timestampValue(ticks, ticksPerSecond);
      });
    case Type.Interval:
      return mapped(slicesOf(bytes, length, 4 << type.unit), (value) => {
        if (type.unit === IntervalUnit.YEAR_MONTH) return value.readInt32LE(0);
        const nanoseconds = value.length > 8 ? [integerValue(value.readBigInt64LE(8))] : [];
        return [value.readInt32LE(0), value.readInt32LE(4), ...nanoseconds];
      });
    default:
      throw new Error(`a column has the unknown type ${type.typeId}`);
  }
}

function nestedReader(type: DataType, length: number, buffers: Buffer[], children: Cells[], context: ArrayContext): At {
  const { budget } = context;
  const [items] = children;
  const listOf = (start: number, end: number): Json[] => {
    budget.numItemsLeft -= end - start;
    check(budget.numItemsLeft >= 0, "a row has over 16 million items");
    const list = new Array(end - start);
    for (let index = start; index < end; index++) list[index - start] = items.at(index);
    return list;
  };
  switch (type.typeId) {
    case Type.Struct: {
      for (const child of children) check(child.length >= length, TOO_SHORT);
      const names = type.children.map(({ name }) => name);
      const readers = children.map(({ at }) => at);
      return objectBuilder(names, readers);
    }
    case Type.FixedSizeList:
      check(type.stride >= 0 && length * type.stride <= items.length, TOO_SHORT);
      return (index) => listOf(index * type.stride, (index + 1) * type.stride);
    case Type.ListView:
    case Type.LargeListView: {
      const [starts, sizes] = buffers.map((bytes) => positionsOf(bytes, length, type.typeId === Type.LargeListView));
      for (let index = 0; index < length; index++)
        check(starts[index] >= 0 && sizes[index] >= 0 && starts[index] + sizes[index] <= items.length, TOO_SHORT);
      return (index) => listOf(starts[index], starts[index] + sizes[index]);
    }
  }
  const offsets = offsetsOf(buffers[0], length, type.typeId === Type.LargeList, items.length);
  if (type.typeId !== Type.Map) return (index) => listOf(offsets[index], offsets[index + 1]);
  const [keyField, valueField] = childrenOf(type.children[0].type);
  return (index) => {
    const entries = (listOf(offsets[index], offsets[index + 1]) as Record<string, Json>[]).map((entry) => {
      check(entry[keyField.name] !== null, "a map has a null for a key");
      return { key: entry[keyField.name], value: entry[valueField.name] };
    });
    return context.isStored ? entries : objectOf(entries.map(({ key, value }) => [keyText(key), value]));
  };
}

function unionReader(type: UnionType, length: number, buffers: Buffer[], children: Cells[]): At {
  const isDense = type.mode === UnionMode.Dense;
  const ids = numbersOf(Int8Array, buffers[buffers.length - (isDense ? 2 : 1)], length);
  const offsets = isDense ? numbersOf(Int32Array, buffers[buffers.length - 1], length) : undefined;
  return (index) => {
    const child = children[type.typeIds.length > 0 ? type.typeIds.indexOf(ids[index]) : ids[index]];
    const place = offsets ? offsets[index] : index;
    check(child && place >= 0 && place < child.length, TOO_SHORT);
    return child.at(place);
  };
}

function runsReader(length: number, [runEnds, values]: Cells[]): At {
  const ends: number[] = [];
  for (let run = 0; run < runEnds.length; run++) {
    const end = runEnds.at(run);
    check(typeof end === "number" && end > (ends.at(-1) ?? 0), TOO_SHORT);
    ends.push(end);
  }
  check((ends.at(-1) ?? 0) >= length && values.length >= ends.length, TOO_SHORT);
  return (index) => values.at(rangeHolding(index, ends));
}

/** Parts that follow one another, as one. */
export function joined<Value>(parts: Cells<Value>[]): Cells<Value> {
  if (parts.length === 1) return parts[0];
  let length = 0;
  const ends: number[] = [];
  for (const part of parts) {
    length += part.length;
    ends.push(length);
  }
  const at = (index: number): Value => {
    const part = rangeHolding(index, ends);
    return parts[part].at(part === 0 ? index : index - ends[part - 1]);
  };
  return { length, at };
}

/** Of ranges that follow one another from 0, each given by its end. */
function rangeHolding(index: number, ends: number[]): number {
  let low = 0;
  for (let high = ends.length - 1; low < high; ) {
    const middle = (low + high) >> 1;
    if (ends[middle] > index) high = middle;
    else low = middle + 1;
  }
  return low;
}
