import { readVarInt } from "hyparquet/src/thrift.js";
import { check } from "../columnar";
import { readerOf } from "./encodings";

const [BYTE, DOUBLE, BINARY, LIST, STRUCT] = [3, 7, 8, 9, 12];
const MAX_DEPTH = 16;

/**
 * The size of the Thrift struct at the start of `bytes`; a RangeError if it does not end in them. The library allocates
 * each list at its stated length, so this comes first.
 */
export function structSize(bytes: Uint8Array): number {
  const reader = readerOf(bytes);
  const byte = (): number => reader.view.getUint8(reader.offset++);
  const skip = (type: number, depth: number): void => {
    check(type > 0 && depth < MAX_DEPTH, "its metadata cannot be decoded");
    if (type === STRUCT) {
      for (let head = byte(); head & 15; head = byte()) {
        if (head < 16) readVarInt(reader);
        // A boolean field has its value in its type.
        if ((head & 15) >= BYTE) skip(head & 15, depth + 1);
      }
    } else if (type === LIST) {
      const head = byte();
      for (let left = head >> 4 === 15 ? readVarInt(reader) >>> 0 : head >> 4; left > 0; left--)
        skip(head & 15, depth + 1);
    } else if (type === BINARY || type === DOUBLE || type <= BYTE) {
      const size = type === BINARY ? readVarInt(reader) >>> 0 : type === DOUBLE ? 8 : 1;
      reader.offset += size - 1;
      byte();
    } else readVarInt(reader);
  };
  skip(STRUCT, 0);
  return reader.offset;
}
