// A JSON array, the list inside {"data": […]}, or values one after another.
import { isUtf8 } from "node:buffer";
import { InputError } from "../../../contracts/errors";
import { loadBytes } from "../../../io/bytes";
import type { RowBlock } from "../dataset";
import type { PlanOptions } from "../file-reader";
import { decodeRow, jsonRow } from "./rows";
import { planSpans, type RowScanner, type RowSink, type SpansChunk } from "./spans";
import { QUOTE, SPACE, type TextFile } from "./text-file";

export interface JsonChunk extends SpansChunk {
  kind: "json";
}

export interface JsonLayout {
  container: "none" | "array" | "object";
  /** Where the rows begin: after the array's bracket. */
  offsetInBytes: number;
}

const [BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from("\\[]{}");
/** What may stand between rows beside white space: commas, the BOM of a joined file, a closing Markdown fence. */
const GAP_BYTES = Buffer.from(",\ufeff`");

/** It follows only strings and brackets. What else is wrong inside a row is that row's problem. */
class JsonScanner implements RowScanner {
  /** `tail` is the rest of the object around the list, and `after` follows the whole document. */
  private place: "between" | "row" | "word" | "tail" | "after" = "between";
  private depth = 0;
  private inString = false;
  private isEscaped = false;

  constructor(
    private readonly sink: RowSink,
    private readonly container: JsonLayout["container"],
    private readonly file: string,
  ) {}

  scan(piece: Buffer, from: number): void {
    const { sink, container } = this;
    for (let index = from; index < piece.length; ) {
      if (this.place === "row" || this.place === "tail") {
        index = this.skipValue(piece, index);
        if (this.depth > 0 || this.inString) return;
        if (this.place === "row") sink.endRow(index);
        this.place = this.place === "row" ? "between" : "after";
        continue;
      }
      const byte = piece[index];
      const isGap = byte <= SPACE || GAP_BYTES.includes(byte);
      if (this.place === "word") {
        if (isGap || byte === CLOSE_LIST) {
          sink.endRow(index);
          this.place = "between";
        } else index++;
      } else if (isGap) index++;
      else if (this.place === "after") {
        // Arrays that were appended to one file are all read.
        if (byte !== OPEN_LIST || container !== "array")
          this.fail(sink.lineAt(index), "More text follows the end of the list of rows.");
        this.place = "between";
        index++;
      } else if (byte === CLOSE_LIST && container !== "none") {
        [this.place, this.depth] = container === "object" ? ["tail", 1] : ["after", 0];
        index++;
      } else {
        const opens = byte === OPEN_OBJECT || byte === OPEN_LIST || byte === QUOTE;
        // After a lost quote or bracket every later row would be misread, so this is no problem of one row.
        if (!opens && !/[-\dtfnNI]/.test(String.fromCharCode(byte))) {
          this.fail(sink.lineAt(index), "A row should start here, but other text does.");
        }
        sink.startRow(index);
        this.place = opens ? "row" : "word";
      }
    }
  }

  finish(): void {
    if (this.container === "none" && this.place === "word") this.sink.endRow(0);
    else if (this.place !== (this.container === "none" ? "between" : "after")) {
      const where = this.place === "row" ? "inside the row that starts here" : "before its last bracket";
      this.fail(
        this.sink.rowLine(),
        `The JSON ends ${where}: the file is cut off, or a quote or a bracket is left open.`,
      );
    }
  }

  /** Gives the index after the value, or the piece's length. */
  private skipValue(piece: Buffer, from: number): number {
    let index = from;
    while (index < piece.length) {
      if (this.inString) index = this.skipString(piece, index);
      else {
        const byte = piece[index++];
        if (byte === QUOTE) this.inString = true;
        else if (byte === OPEN_OBJECT || byte === OPEN_LIST) this.depth++;
        else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) this.depth--;
      }
      if (this.depth === 0 && !this.inString) break;
    }
    return index;
  }

  private skipString(piece: Buffer, from: number): number {
    for (let start = this.isEscaped ? from + 1 : from; ; ) {
      const quote = piece.indexOf(QUOTE, start);
      const stop = quote < 0 ? piece.length : quote;
      let backslash = stop;
      while (backslash > start && piece[backslash - 1] === BACKSLASH) backslash--;
      this.isEscaped = (stop - backslash) % 2 === 1;
      if (quote < 0) return stop;
      start = quote + 1;
      this.inString = this.isEscaped;
      if (!this.inString) return start;
    }
  }

  private fail(line: number, message: string): never {
    const fix = "Check the quotes and brackets up to this line, or get the file again.";
    throw new InputError({ code: "invalid-json", message, fix, at: { file: this.file, line } });
  }
}

export async function* planJson(text: TextFile, layout: JsonLayout, options: PlanOptions): AsyncIterable<JsonChunk> {
  const scanner = (sink: RowSink): RowScanner => new JsonScanner(sink, layout.container, text.name);
  for await (const chunk of planSpans(text, layout.offsetInBytes, scanner, options)) yield { ...chunk, kind: "json" };
}

export async function readJson({ file, bytes: place, starts, ends, lines, numLines }: JsonChunk): Promise<RowBlock> {
  const bytes = await loadBytes(place);
  const isValid = isUtf8(bytes);
  return {
    numRows: starts.length,
    numLines,
    row(index) {
      const at = { file, row: index + 1, line: lines[index] };
      const row = decodeRow(bytes.subarray(starts[index], ends[index]), isValid, at, (text) => jsonRow(text, at));
      // `datasets` reads a list of strings as a text column too.
      return typeof row.value === "string" ? { at, value: { text: row.value } } : row;
    },
  };
}
