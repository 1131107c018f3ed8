import type { Position } from "../../contracts/problem";
import type { Origin } from "../../contracts/problem-log";

/** The file and line of every row, at four bytes a row. */
export class RowPlaces {
  numRows = 0;
  private readonly chunks: { origin: Origin; lines: Uint32Array }[] = [];

  /** `lines` count from the chunk's start, and are 0 in a format with no lines. */
  add(origin: Origin, lines: Uint32Array): void {
    if (lines.length > 0) this.chunks.push({ origin, lines });
    this.numRows += lines.length;
  }

  /** `index` counts from 0. */
  of(index: number): Position {
    let [low, high] = [0, this.chunks.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.chunks[middle].origin.rowsBefore <= index) low = middle;
      else high = middle - 1;
    }
    const { origin, lines } = this.chunks[low];
    const line = lines[index - origin.rowsBefore];
    return { file: origin.file, row: index + 1, ...(line > 0 && { line: line + origin.linesBefore }) };
  }
}
