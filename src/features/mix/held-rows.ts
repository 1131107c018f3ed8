// Every row of every source waits on disk, until the repeats, the split and the shares are known.
import { Spill, type SpillOptions } from "../../core/checks/spill";
import type { Reason } from "../../pass/dropped-rows";
import type { Change } from "../../pass/repair";

/** What becomes of a row. `unread` is for those that a trainer's config does not take. */
export const Fate = { unread: 0, train: 1, validation: 2, faulty: 3, filtered: 4, repeat: 5, leak: 6 } as const;

export interface Notes {
  reasons?: Reason[];
  changes?: Change[];
}

const COLUMNS = ["sizes", "tokens", "trained"] as const;
type Column = (typeof COLUMNS)[number];

/** One chunk's rows. A usable row's bytes are what the mix will hold, and a faulty one's are the row as it was. */
export interface HeldRows extends Record<Column, Uint32Array> {
  bytes: Uint8Array;
  /** JSON: the `Notes` of the rows that have any, by their index. */
  notes: string;
}

export class RowStore {
  numRows = 0;
  private readonly spill: Spill;
  private readonly chunks: {
    offset: number;
    start: number;
    numRows: number;
    numBytes: number;
    numNoteBytes: number;
  }[] = [];

  constructor(options: SpillOptions) {
    this.spill = new Spill(options);
  }

  add(rows: HeldRows): void {
    const notes = Buffer.from(rows.notes);
    const [numRows, offset] = [rows.sizes.length, this.spill.sizeInBytes];
    this.chunks.push({ offset, start: this.numRows, numRows, numBytes: rows.bytes.length, numNoteBytes: notes.length });
    for (const part of [...COLUMNS.map((name) => rows[name]), rows.bytes, notes]) this.spill.append(part);
    this.numRows += numRows;
  }

  /** One number for each row of all sources. */
  column(name: Column): Uint32Array {
    const column = new Uint32Array(this.numRows);
    for (const { offset, start, numRows } of this.chunks)
      this.spill.read(column.subarray(start, start + numRows), offset + 4 * numRows * COLUMNS.indexOf(name));
    return column;
  }

  /** Chunk by chunk. `start` is the index of its first row. */
  *read(): Generator<{ start: number; sizes: Uint32Array; bytes: Buffer; notes: Record<number, Notes> }> {
    for (const { offset, start, numRows, numBytes, numNoteBytes } of this.chunks) {
      const sizes = this.spill.read(new Uint32Array(numRows), offset);
      const bytes = this.spill.read(Buffer.allocUnsafe(numBytes + numNoteBytes), offset + 4 * numRows * COLUMNS.length);
      yield { start, sizes, bytes, notes: JSON.parse(bytes.toString("utf8", numBytes)) };
    }
  }

  close(): void {
    this.spill.close();
  }
}
