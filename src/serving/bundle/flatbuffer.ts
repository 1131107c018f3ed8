// The `flatbuffers` package reads only a whole buffer in memory and checks no bounds; a model is gigabytes.
import type { Region } from "./region";

const PAGE_SIZE = 4096;
const MAX_PAGES = 1024;

/** What a table's slots point to, for `Table.verify`. A number is a vector whose items have that many bytes. */
export interface TableSchema {
  [slot: number]: number | "string" | TableSchema | [TableSchema];
}

/** Positioned reads, with a budget: tables may share children, so a small file can describe endless work. */
class Reader {
  private readonly pages = new Map<number, Buffer>();
  private budget: number;

  constructor(readonly region: Region) {
    this.budget = Math.min(2 ** 28, 4096 + 32 * region.size);
  }

  spend(bytes: number): void {
    this.budget -= bytes;
    if (this.budget < 0) throw this.region.damaged("its tables describe more than it can hold");
  }

  /** A little-endian unsigned integer; exact up to 2^53, which no file reaches. */
  unsigned(position: number, width: number): number {
    if (width === 8) return this.unsigned(position, 4) + this.unsigned(position + 4, 4) * 2 ** 32;
    this.region.require(position, width);
    this.spend(width);
    const within = position % PAGE_SIZE;
    const start = position - within;
    let page = this.pages.get(start);
    if (!page) {
      if (this.pages.size === MAX_PAGES) this.pages.clear();
      // A page overlaps the next, so that no value is split.
      page = this.region.read(start, Math.min(PAGE_SIZE + 4, this.region.size - start));
      this.pages.set(start, page);
      this.spend(64);
    }
    return page.readUIntLE(within, width);
  }

  bytes(position: number, length: number): Buffer {
    this.spend(length + 16);
    return this.region.read(position, length);
  }

  follow(position: number): number {
    return position + this.unsigned(position, 4);
  }
}

export class Table {
  private readonly vtable: number;
  private readonly vtableSize: number;

  private constructor(
    private readonly reader: Reader,
    private readonly position: number,
  ) {
    this.vtable = position - (reader.unsigned(position, 4) | 0);
    this.vtableSize = reader.unsigned(this.vtable, 2);
    reader.region.require(this.vtable, this.vtableSize);
    reader.region.require(position, reader.unsigned(this.vtable + 2, 2));
  }

  static root(region: Region): Table {
    const reader = new Reader(region);
    return new Table(reader, reader.follow(0));
  }

  /** An absent field is 0. */
  unsigned(slot: number, width: 1 | 4 | 8): number {
    const field = this.field(slot);
    return field === undefined ? 0 : this.reader.unsigned(field, width);
  }

  /** A scalar as it is stored. */
  raw(slot: number, width: number): Buffer {
    const field = this.field(slot);
    return field === undefined ? Buffer.alloc(width) : this.reader.bytes(field, width);
  }

  string(slot: number): string {
    const { start, length } = this.vector(slot, 1, 2 ** 14);
    return this.reader.bytes(start, length).toString();
  }

  integers(slot: number, maxLength: number): number[] {
    const { start, length } = this.vector(slot, 4, maxLength);
    return Array.from({ length }, (_, i) => this.reader.unsigned(start + 4 * i, 4) | 0);
  }

  table(slot: number): Table | undefined {
    const field = this.field(slot);
    return field === undefined ? undefined : new Table(this.reader, this.reader.follow(field));
  }

  tableAt(slot: number, index: number): Table {
    const { start, length } = this.vector(slot, 4);
    if (index >= length) throw this.reader.region.damaged(`it names item ${index} of a list of ${length}`);
    return new Table(this.reader, this.reader.follow(start + 4 * index));
  }

  *tables(slot: number, maxLength?: number): Generator<Table> {
    const { start, length } = this.vector(slot, 4, maxLength);
    for (let i = 0; i < length; i++) yield new Table(this.reader, this.reader.follow(start + 4 * i));
  }

  /** Throws unless all that the schema names ends inside the file. */
  verify(schema: TableSchema): void {
    for (const key in schema) {
      const [slot, kind] = [Number(key), schema[key]];
      if (typeof kind === "number") this.vector(slot, kind);
      else if (kind === "string") {
        const { start, length } = this.vector(slot, 1);
        this.reader.region.require(start, length + 1);
      } else if (Array.isArray(kind)) for (const child of this.tables(slot)) child.verify(kind[0]);
      else this.table(slot)?.verify(kind);
    }
  }

  private field(slot: number): number | undefined {
    const entry = 4 + 2 * slot;
    const offset = entry + 2 > this.vtableSize ? 0 : this.reader.unsigned(this.vtable + entry, 2);
    return offset === 0 ? undefined : this.position + offset;
  }

  private vector(slot: number, width: number, maxLength = 2 ** 32): { start: number; length: number } {
    const field = this.field(slot);
    if (field === undefined) return { start: 0, length: 0 };
    const start = this.reader.follow(field) + 4;
    const length = this.reader.unsigned(start - 4, 4);
    this.reader.region.require(start, length * width);
    if (length > maxLength) throw this.reader.region.damaged(`a list in it claims ${length} items`);
    return { start, length };
  }
}
