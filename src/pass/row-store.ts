// Which rows repeat is known only at the end, and the input may be a pipe. So `clean` and `mix` hold rows on disk.
import { Spool, type SpoolOptions } from "../io/spool";

/** One chunk's rows, end to end. `sizes` and each other column have one number for each row. */
export type HeldRows<Column extends string = never> = Record<"sizes" | Column, Uint32Array> & {
  bytes: Uint8Array;
  /** JSON: the notes of the rows that have any, by their index. */
  notes: string;
};

export class RowStore<Notes, Column extends string = never> {
  numRows = 0;
  private readonly spool: Spool;
  private readonly columns: ("sizes" | Column)[];
  private readonly chunks: {
    offset: number;
    start: number;
    numRows: number;
    numBytes: number;
    numNoteBytes: number;
  }[] = [];

  constructor(options: SpoolOptions, columns: Column[] = []) {
    this.columns = ["sizes", ...columns];
    this.spool = new Spool(options);
  }

  add(rows: HeldRows<Column>): void {
    const notes = Buffer.from(rows.notes);
    const [numRows, offset] = [rows.sizes.length, this.spool.sizeInBytes];
    this.chunks.push({ offset, start: this.numRows, numRows, numBytes: rows.bytes.length, numNoteBytes: notes.length });
    for (const part of [...this.columns.map((name) => rows[name]), rows.bytes, notes]) this.spool.append(part);
    this.numRows += numRows;
  }

  /** One number for each row of all chunks. */
  column(name: "sizes" | Column): Uint32Array {
    const column = new Uint32Array(this.numRows);
    for (const { offset, start, numRows } of this.chunks)
      this.spool.read(column.subarray(start, start + numRows), offset + 4 * numRows * this.columns.indexOf(name));
    return column;
  }

  /** Chunk by chunk. `start` is the index of its first row. */
  *read(): Generator<{ start: number; sizes: Uint32Array; bytes: Buffer; notes: Record<number, Notes> }> {
    for (const { offset, start, numRows, numBytes, numNoteBytes } of this.chunks) {
      const sizes = this.spool.read(new Uint32Array(numRows), offset);
      const bytes = this.spool.read(
        Buffer.allocUnsafe(numBytes + numNoteBytes),
        offset + 4 * numRows * this.columns.length,
      );
      yield { start, sizes, bytes, notes: JSON.parse(bytes.toString("utf8", numBytes)) };
    }
  }

  close(): void {
    this.spool.close();
  }
}
