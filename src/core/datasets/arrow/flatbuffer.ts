import { check } from "../columnar";

const UNDECODABLE = "its metadata cannot be decoded";

/** A table of a FlatBuffer. Unlike the libraries' readers, it throws on a read past the buffer's end. */
export class FlatTable {
  private readonly start: number;
  private readonly slots: number;

  /** `pointer` is where the offset of the table stands. */
  constructor(
    readonly bytes: Buffer,
    readonly pointer: number,
  ) {
    this.start = this.follow(pointer);
    this.slots = this.start - bytes.readInt32LE(this.start);
    const size = bytes.readUInt16LE(this.slots);
    check(size >= 4 && size % 2 === 0 && this.slots + size <= bytes.length, UNDECODABLE);
    const tableSize = Math.min(bytes.readUInt16LE(this.slots + 2), bytes.length - this.start);
    for (let at = this.slots + 4; at < this.slots + size; at += 2)
      check(bytes.readUInt16LE(at) < tableSize, UNDECODABLE);
  }

  /** An integer of so many bytes, or 0 where it is left out. */
  integer(slot: number, size: 1 | 2 | 4 | 8): number {
    const at = this.placeOf(slot);
    check(at % Math.min(size, 4) === 0, UNDECODABLE);
    return at && (size === 8 ? Number(this.bytes.readBigInt64LE(at)) : this.bytes.readIntLE(at, size));
  }

  table(slot: number): FlatTable | undefined {
    const at = this.placeOf(slot);
    return at ? new FlatTable(this.bytes, at) : undefined;
  }

  /** The bytes of a string, or of a vector of items of one size. */
  vector(slot: number, itemSize: number): Buffer {
    const at = this.placeOf(slot);
    if (!at) return this.bytes.subarray(0, 0);
    const start = this.follow(at) + 4;
    const end = start + this.bytes.readUInt32LE(start - 4) * itemSize;
    check(end <= this.bytes.length, "its metadata has a list that is longer than itself");
    return this.bytes.subarray(start, end);
  }

  /** A vector of structs that are read as `width` 64-bit integers each. */
  integers(slot: number, width: number): number[][] {
    const vector = this.vector(slot, 8 * width);
    const structs: number[][] = [];
    for (let at = 0; at < vector.length; ) {
      const struct: number[] = [];
      for (; struct.length < width; at += 8)
        struct.push(vector.readUInt32LE(at) + vector.readInt32LE(at + 4) * 2 ** 32);
      structs.push(struct);
    }
    return structs;
  }

  tables(slot: number): FlatTable[] {
    const vector = this.vector(slot, 4);
    const start = vector.byteOffset - this.bytes.byteOffset;
    return Array.from({ length: vector.length / 4 }, (_, index) => new FlatTable(this.bytes, start + 4 * index));
  }

  private placeOf(slot: number): number {
    const { bytes, slots } = this;
    const distance = 4 + 2 * slot < bytes.readUInt16LE(slots) ? bytes.readUInt16LE(slots + 4 + 2 * slot) : 0;
    return distance && this.start + distance;
  }

  private follow(pointer: number): number {
    const distance = this.bytes.readUInt32LE(pointer);
    check(distance > 0 && pointer % 4 === 0 && distance % 4 === 0, UNDECODABLE);
    return pointer + distance;
  }
}
