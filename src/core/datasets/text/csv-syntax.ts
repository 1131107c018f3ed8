// CSV as Python's csv module reads it: a quote is special only at the start of a cell. Rows are found in one thread and
// split in another, which no parser library offers, so both halves are here. The tests compare them with csv-parse.
import { InputError } from "../../../contracts/errors";
import type { RowScanner, RowSink } from "./spans";
import { LINE_FEED, QUOTE, SPACE } from "./text-file";

export interface Dialect {
  delimiter: string;
  /** The header has a space after each delimiter, as people type it. */
  skipsSpaces: boolean;
}

export class CsvScanner implements RowScanner {
  private place: "between" | "cell-start" | "plain" | "quoted" | "after-quote" = "between";

  constructor(
    private readonly sink: RowSink,
    private readonly dialect: Dialect,
    private readonly file: string,
  ) {}

  scan(piece: Buffer, from: number): void {
    const delimiter = this.dialect.delimiter.charCodeAt(0);
    let { place } = this;
    for (let index = from; index < piece.length; index++) {
      if (place === "between") {
        this.sink.startRow(index);
        place = "cell-start";
      } else if (place === "quoted") {
        index = piece.indexOf(QUOTE, index);
        if (index < 0) break;
        place = "after-quote";
        continue;
      } else if (place === "plain") {
        while (index < piece.length && piece[index] !== delimiter && piece[index] !== LINE_FEED) index++;
        if (index === piece.length) break;
      }
      const byte = piece[index];
      if (byte === LINE_FEED) {
        this.sink.endRow(index);
        place = "between";
      } else if (byte === delimiter) place = "cell-start";
      else if (byte === QUOTE) place = "quoted";
      else if (place !== "cell-start" || byte !== SPACE || !this.dialect.skipsSpaces) place = "plain";
    }
    this.place = place;
  }

  finish(): void {
    if (this.place === "quoted") {
      throw new InputError({
        code: "invalid-csv",
        message:
          "A quoted cell in the row that starts here is never closed: the file is cut off, or a quote is missing.",
        fix: 'Put a cell that starts with a quote in quotes, and write each quote inside it twice ("").',
        at: { file: this.file, line: this.sink.rowLine() },
      });
    }
    if (this.place !== "between") this.sink.endRow(0);
  }
}

/** The cells of one row. Nothing if a stray quote has joined lines, which are then more likely several rows. */
export function splitCells(row: string, { delimiter, skipsSpaces }: Dialect): string[] | undefined {
  const text = row.replace(/\r{1,2}$/, "");
  const cells: string[] = [];
  for (let start = 0; start <= text.length; ) {
    while (skipsSpaces && text[start] === " ") start++;
    let quote = -1;
    if (text[start] === '"') {
      quote = text.indexOf('"', start + 1);
      while (quote >= 0 && text[quote + 1] === '"') quote = text.indexOf('"', quote + 2);
    }
    let end = text.indexOf(delimiter, Math.max(start, quote));
    if (end < 0) end = text.length;
    if (quote >= 0 && text.slice(quote + 1, end).trim() === "")
      cells.push(text.slice(start + 1, quote).replaceAll('""', '"'));
    else {
      // Text after a closing quote shows that the writer does not quote, so the quotes are the cell's own.
      const cell = text.slice(start, end);
      if (cell.includes("\n")) return undefined;
      cells.push(cell);
    }
    start = end + 1;
  }
  return cells;
}
