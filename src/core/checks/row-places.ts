import type { Position } from "../../contracts/problem";
import type { Origin } from "../../contracts/problem-log";

/** The file and line of every row, at four bytes a row. */
export class RowPlaces {
  numRows = 0;
  private readonly chunks: { origin: Origin; lines: Uint32Array; start: number }[] = [];

  /** `lines` count from the chunk's start, and are 0 in a format with no lines. */
  add(origin: Origin, lines: Uint32Array): void {
    if (lines.length > 0) this.chunks.push({ origin, lines, start: this.numRows });
    this.numRows += lines.length;
  }

  /** `index` counts from 0, through all sources. */
  of(index: number): Position {
    let [low, high] = [0, this.chunks.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.chunks[middle].start <= index) low = middle;
      else high = middle - 1;
    }
    const { origin, lines, start } = this.chunks[low];
    const line = lines[index - start];
    return {
      file: origin.file,
      row: origin.rowsBefore + index - start + 1,
      ...(line > 0 && { line: line + origin.linesBefore }),
    };
  }
}
