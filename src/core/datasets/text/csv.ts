import { isUtf8 } from "node:buffer";
import { loadBytes } from "../../../io/bytes";
import { parseCell, tryParseJson } from "../../../json/cell";
import { type Json, objectOf } from "../../../json/value";
import type { Row, RowBlock } from "../dataset";
import type { PlanOptions } from "../file-reader";
import type { CsvLayout } from "./csv-layout";
import { CsvScanner, splitCells } from "./csv-syntax";
import { brokenRow, decodeRow } from "./rows";
import { planSpans, type RowSink, type SpansChunk } from "./spans";
import type { TextFile } from "./text-file";

export interface CsvChunk extends SpansChunk {
  kind: "csv";
  layout: CsvLayout;
}

export async function* planCsv(text: TextFile, layout: CsvLayout, options: PlanOptions): AsyncIterable<CsvChunk> {
  const scanner = (sink: RowSink): CsvScanner => new CsvScanner(sink, layout, text.name);
  for await (const chunk of planSpans(text, layout.offsetInBytes, scanner, options))
    yield { ...chunk, kind: "csv", layout };
}

export async function readCsv({
  file,
  bytes: place,
  starts,
  ends,
  lines,
  numLines,
  layout,
}: CsvChunk): Promise<RowBlock> {
  const bytes = await loadBytes(place);
  const isValid = isUtf8(bytes);
  const longestNonRow = layout.columns.reduce((sum, { heading }) => sum + Buffer.byteLength(heading) + 8, 64);
  // Empty rows are no rows, and neither is a header that comes again where files were joined.
  const kept = Array.from(starts.keys()).filter((span) => {
    if (ends[span] - starts[span] > longestNonRow) return true;
    const cells = splitCells(bytes.toString("utf8", starts[span], ends[span]).replace(/^\ufeff/, ""), layout)?.map(
      (cell) => cell.trim(),
    );
    return !cells || (cells.some(Boolean) && layout.columns.some(({ heading }, index) => cells[index] !== heading));
  });
  return {
    numRows: kept.length,
    numLines,
    row(index) {
      const span = kept[index];
      const at = { file, row: index + 1, line: lines[span] };
      return decodeRow(bytes.subarray(starts[span], ends[span]), isValid, at, (text) => csvRow(text, layout, at));
    },
  };
}

function csvRow(text: string, layout: CsvLayout, at: Row["at"]): Row {
  const { columns, delimiter } = layout;
  const cells = splitCells(text, layout);
  const name = delimiter === "\t" ? "a tab" : `"${delimiter}"`;
  const quoting = `Put each cell that holds ${name}, a line break or a quote in quotes, and write its own quotes twice.`;
  if (!cells)
    return brokenRow(at, "invalid-csv", "A cell starts with a quote that is closed only on a later line.", quoting);
  const width = columns.findLastIndex(({ isPadding }) => !isPadding) + 1;
  if (cells.length < width || cells.slice(columns.length).some((cell) => cell.trim())) {
    const message = `The row has ${cells.length} ${cells.length === 1 ? "cell" : "cells"}, and the header ${width}.`;
    return brokenRow(at, "invalid-csv", message, quoting);
  }
  if (isTotalOrUnits(cells, layout)) {
    return brokenRow(
      at,
      "invalid-csv",
      "The row holds no text, and looks like a row of totals or units.",
      "Remove it.",
    );
  }
  const entries: [string, Json][] = [];
  for (const [index, { name, type, isPadding }] of columns.entries()) {
    const cell = cells[index] ?? "";
    if (isPadding && cell === "") continue;
    const value =
      type === "text"
        ? cell
        : cell.trim() === ""
          ? null
          : type === "scalar"
            ? scalarOf(cell, delimiter)
            : structureOf(cell);
    if (value === undefined) {
      const fix = "Write it with json.dumps. Excel cuts a cell at 32,767 characters, and NumPy shortens a long array.";
      return brokenRow(
        at,
        "invalid-csv",
        "The cell starts as a list or an object, but is neither JSON nor a Python literal.",
        fix,
        name,
      );
    }
    entries.push([name, value]);
  }
  return { at, value: objectOf(entries) };
}

function isTotalOrUnits(cells: string[], { columns }: CsvLayout): boolean {
  const hasNoText = columns.every(({ type }, index) => type === "scalar" || index === 0 || !cells[index]?.trim());
  if (!hasNoText || !columns.some(({ type, isPadding }, index) => index > 0 && type !== "scalar" && !isPadding))
    return false;
  return /^(((grand |sub)?total|sum):?)?$/i.test(cells[0].trim()) && cells.slice(1).some((cell) => cell.trim());
}

const FLOAT_WORDS = new Map([
  ["nan", NaN],
  ["inf", Infinity],
  ["-inf", -Infinity],
]);

/** A cell that could be read in two ways, such as 1,234, stays text. */
function scalarOf(cell: string, delimiter: string): Json {
  let word = cell.trim().toLowerCase();
  if (delimiter !== "," && /^-?\d+,(?!\d{3}$)\d+$/.test(word)) word = word.replace(",", ".");
  // Hexadecimal ids such as 12e45 are no floats, so an exponent needs its sign.
  const isJson = /^(true|false|-?(0|[1-9]\d*)(\.\d+)?(e[+-]\d+)?)$/.test(word);
  return (isJson ? tryParseJson(word) : FLOAT_WORDS.get(word)) ?? cell;
}

function structureOf(cell: string): Json | undefined {
  return /^\s*[[{]/.test(cell) ? parseCell(cell) : cell;
}
