// Field by field, with no schema: Google adds fields with each release, and a rebuild must keep them all.
import { isDeepStrictEqual } from "node:util";
import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";

/** A message to write: values by field number. A number is a varint, and a list is a repeated field. */
export interface Fields {
  [no: number]: Value | Value[] | undefined;
}
type Value = string | number | Uint8Array | Float32Array | Fields;

interface RawField {
  no: number;
  type: WireType;
  /** With the length, where the type has one. */
  data: Uint8Array;
}

const MAX_FIELDS = 2 ** 16;

/** A message that has been read. Its methods throw on bytes that are no message. */
export class ProtoMessage {
  readonly fields: RawField[] = [];

  constructor(bytes: Uint8Array = new Uint8Array()) {
    const reader = new BinaryReader(bytes);
    while (reader.pos < reader.len) {
      if (this.fields.length === MAX_FIELDS) throw new RangeError("too many fields");
      const [no, type] = reader.tag();
      this.fields.push({ no, type, data: reader.skip(type, no) });
    }
  }

  has(no: number): boolean {
    return this.fields.some((field) => field.no === no);
  }

  strings(no: number): string[] {
    return this.payloads(no).map((bytes) => Buffer.from(bytes).toString());
  }

  string(no: number): string | undefined {
    return this.strings(no).at(-1);
  }

  messages(no: number): ProtoMessage[] {
    return this.payloads(no).map((bytes) => new ProtoMessage(bytes));
  }

  /** Empty where it is absent. A message that is written twice is merged, as protobuf does. */
  message(no: number): ProtoMessage {
    return new ProtoMessage(Buffer.concat(this.payloads(no)));
  }

  /** Packed or not. */
  integers(no: number): number[] {
    const values: number[] = [];
    for (const { type, data } of this.fields.filter((field) => field.no === no)) {
      const reader = new BinaryReader(type === WireType.LengthDelimited ? new BinaryReader(data).bytes() : data);
      while (reader.pos < reader.len) {
        if (values.push(reader.int32()) > MAX_FIELDS) throw new RangeError("too many values");
      }
    }
    return values;
  }

  /** This message, which reads as `before`, changed to read as `after`. Whatever else it holds is kept. */
  rewrite(before: Fields, after: Fields): Uint8Array {
    const numbers = [...this.fields.map(({ no }) => no), ...Object.keys(after).map(Number)];
    const byNumber = new Map(numbers.sort((a, b) => a - b).map((no): [number, RawField[]] => [no, []]));
    for (const field of this.fields) byNumber.get(field.no)?.push(field);
    const writer = new BinaryWriter();
    for (const [no, stored] of byNumber) {
      const [was, is] = [before[no], after[no]];
      if (isDeepStrictEqual(was, is)) for (const { type, data } of stored) writer.tag(no, type).raw(data);
      else if (stored.length > 0 && isFields(was) && isFields(is)) write(writer, no, this.message(no).rewrite(was, is));
      else write(writer, no, is);
    }
    return writer.finish();
  }

  private payloads(no: number): Uint8Array[] {
    return this.fields
      .filter((field) => field.no === no && field.type === WireType.LengthDelimited)
      .map(({ data }) => new BinaryReader(data).bytes());
  }
}

function isFields(value: Fields[number]): value is Fields {
  return typeof value === "object" && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

function write(writer: BinaryWriter, no: number, value: Fields[number]): void {
  if (value === undefined) return;
  if (Array.isArray(value)) for (const item of value) write(writer, no, item);
  else if (typeof value === "number") writer.tag(no, WireType.Varint).int32(value);
  else if (typeof value === "string") writer.tag(no, WireType.LengthDelimited).string(value);
  else if (value instanceof Float32Array) writer.tag(no, WireType.Bit32).float(value[0]);
  else if (value instanceof Uint8Array) writer.tag(no, WireType.LengthDelimited).bytes(value);
  else {
    writer.tag(no, WireType.LengthDelimited).fork();
    for (const key in value) write(writer, Number(key), value[key]);
    writer.join();
  }
}

/** In ascending field number, as protobuf's own writers do. */
export function encodeFields(fields: Fields): Uint8Array {
  return new ProtoMessage().rewrite({}, fields);
}

export function packed(values: number[]): Uint8Array {
  const writer = new BinaryWriter();
  for (const value of values) writer.int32(value);
  return writer.finish();
}
