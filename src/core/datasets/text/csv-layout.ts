import { InputError } from "../../../contracts/errors";
import { MAP_FIELDS } from "../../../contracts/shapes";
import { parseCell } from "../../../json/cell";
import { field, isObject, type Json, keysOf } from "../../../json/value";
import { CsvScanner, type Dialect, splitCells } from "./csv-syntax";
import { HEAD_SIZE_IN_BYTES, type TextFile } from "./text-file";

/** `structure` is a list or an object, and `scalar` a number or a boolean wherever a cell spells one. */
export type CellType = "text" | "structure" | "scalar";

export interface CsvLayout extends Dialect {
  /** A column that has no name and no value in the first rows is left out of the rows where it is empty. */
  columns: { name: string; heading: string; type: CellType; isPadding: boolean }[];
  /** Where the rows begin: after the header. */
  offsetInBytes: number;
  /** The lines above the header that hold something. */
  numTitleLines: number;
}

interface CsvRecord {
  cells: string[];
  end: number;
}

const DELIMITERS = [",", "\t", ";", "|"];
const LARGEST_HEAD_IN_BYTES = 16 << 20;
const [MIN_RECORDS, MAX_RECORDS, MAX_TITLE_RECORDS] = [8, 200, 20];
const KNOWN_NAMES = new Set([...Object.keys(MAP_FIELDS), "conversations", "question", "answer", "response", "id"]);
const STRUCTURE_NAME =
  /^(messages|conversations?|tools|documents|history|chat_template_kwargs|input_ids|labels|attention_mask)$/i;
/** A cell has no type, and the answer "4" must stay text. So only columns that are named as numbers get numbers. */
const SCALAR_NAME = /(^|[_ ])(id|idx|index|label|score|rating|rank|margin|weight|choice|confidence)([_ ]|\d|$)/i;

const isFilled = (cell: string): boolean => cell.trim() !== "";

/** Prose holds commas too, so without a name that says CSV the text must look like a table beyond doubt. */
export async function csvLayoutOf(text: TextFile, isNamedCsv: boolean): Promise<CsvLayout | undefined> {
  for (let size = HEAD_SIZE_IN_BYTES; ; size *= 16) {
    const { bytes, isWhole, offsetInBytes } = await text.head(size);
    const stated = /^"?sep=([\t -~])"?[,;\t]*\r?\n/i.exec(bytes.toString("latin1", 0, 64));
    const tables = (stated ? [stated[1]] : DELIMITERS).map((delimiter) => {
      const read = (dialect: Dialect): CsvRecord[] => recordsOf(bytes, stated?.[0].length ?? 0, isWhole, dialect);
      const plain = read({ delimiter, skipsSpaces: false });
      const heading = plain[headerOf(plain)]?.cells.slice(1) ?? [];
      const dialect = { delimiter, skipsSpaces: heading.length > 0 && heading.every((cell) => cell.startsWith(" ")) };
      const records = dialect.skipsSpaces ? read(dialect) : plain;
      const header = headerOf(records);
      return { dialect, records, header, ...fitOf(records.slice(header)) };
    });
    const score = ({ width, share, numKnown }: (typeof tables)[number]): number =>
      numKnown * 2 + (width > 1 ? share + width / 1000 : 0.45);
    const { dialect, records, header, width, share, numKnown, isNamed } = tables.reduce((best, table) =>
      score(table) > score(best) ? table : best,
    );
    if (records.length < MIN_RECORDS && !isWhole && size < LARGEST_HEAD_IN_BYTES && (isNamedCsv || numKnown > 0))
      continue;
    const isTable =
      width > 1 &&
      isNamed &&
      (numKnown > 0 ? share >= 0.5 : share === 1 && header === 0 && records.length > 2 && !dialect.skipsSpaces);
    if (!isTable && !isNamedCsv && !stated) return undefined;
    if (records.length === 0) {
      const message = "The file has no header row: it holds only delimiters, or a quote is never closed.";
      throw new InputError({ code: "invalid-csv", message, at: { file: text.name, line: 1 } });
    }
    const [{ cells: headings, end }, ...rows] = records.slice(header);
    return {
      ...dialect,
      columns: columnsOf(headings, rows),
      offsetInBytes: offsetInBytes + end,
      numTitleLines: header,
    };
  }
}

/** The first records that hold something. */
function recordsOf(bytes: Buffer, from: number, isWhole: boolean, dialect: Dialect): CsvRecord[] {
  const records: CsvRecord[] = [];
  let start = 0;
  const endRow = (index: number): void => {
    const cells = records.length < MAX_RECORDS ? splitCells(bytes.toString("utf8", start, index), dialect) : undefined;
    if (cells?.some(isFilled)) records.push({ cells, end: Math.min(index + 1, bytes.length) });
  };
  const startRow = (index: number): void => {
    start = index;
  };
  const scanner = new CsvScanner({ startRow, endRow, lineAt: () => 0, rowLine: () => 0 }, dialect, "");
  scanner.scan(isWhole ? Buffer.concat([bytes, Buffer.from("\n")]) : bytes, from);
  return records;
}

/** People put a title, a date or a note above the header. */
function headerOf(records: CsvRecord[]): number {
  const candidates = records.slice(0, MAX_TITLE_RECORDS).map(({ cells }) => cells);
  const widths = records.map(({ cells }) => cells.findLastIndex(isFilled) + 1).sort((a, b) => a - b);
  const usualWidth = widths[widths.length >> 1];
  const isWide = (cells: string[]): boolean => cells.findLastIndex(isFilled) + 1 >= usualWidth;
  const first = candidates.findIndex((cells) => isWide(cells) && cells.filter(isFilled).length * 2 >= usualWidth);
  // A row of data may say "text" or "answer" too, so known names count only where the first wide row is no header.
  const named = candidates.findIndex((cells) => numKnownNames(cells) > 0 && cells.filter(isFilled).every(isName));
  if (named < 0 || first < 0) return Math.max(named, first, 0);
  const isHeader = candidates[first].every((cell, index) => isName(cell) || (index === 0 && cell === ""));
  return named < first || !isHeader || numKnownNames(candidates[named]) === candidates[named].length ? named : first;
}

function numKnownNames(cells: string[]): number {
  return cells.filter((cell) => KNOWN_NAMES.has(cell.trim().toLowerCase())).length;
}

function isName(cell: string): boolean {
  return (
    /^[\p{L}_][\p{L}\p{M}\p{N}_ ./()-]{0,39}(?<!\.)$|^Unnamed: \d+$/u.test(cell.trim()) &&
    cell.trim().split(" ").length <= 4
  );
}

function fitOf(records: CsvRecord[]): { width: number; share: number; numKnown: number; isNamed: boolean } {
  const headings = records.at(0)?.cells ?? [];
  const width = headings.length;
  const share = records.filter(({ cells }) => cells.length === width).length / Math.max(records.length, 1);
  const isNamed = headings.filter(isFilled).every(isName) && headings.slice(1).some(isFilled);
  return { width, share, numKnown: numKnownNames(headings), isNamed };
}

function columnsOf(cells: string[], rows: CsvRecord[]): CsvLayout["columns"] {
  const names = new Set<string>();
  return cells.map((cell, index) => {
    const heading = cell.trim();
    // These are pandas' names for a column with no name and for a repeated one.
    const wanted = heading || `Unnamed: ${index}`;
    let name = wanted;
    for (let repeat = 1; names.has(name); repeat++) name = `${wanted}.${repeat}`;
    names.add(name);
    const values = rows.map(({ cells }) => cells[index] ?? "").filter(isFilled);
    return { name, heading, type: typeOf(name, values), isPadding: heading === "" && values.length === 0 };
  });
}

/** An answer that is itself JSON must stay text, so only lists of turns are known by their content. */
function typeOf(name: string, values: string[]): CellType {
  const isMostly = (test: (cell: string) => boolean): boolean => values.filter(test).length * 2 > values.length;
  if (STRUCTURE_NAME.test(name) && (values.length === 0 || isMostly((cell) => /^\s*[[{]/.test(cell))))
    return "structure";
  if (isMostly((cell) => holdsTurns(parseCell(cell)))) return "structure";
  return SCALAR_NAME.test(name) ? "scalar" : "text";
}

function holdsTurns(value: Json | undefined): boolean {
  const first = Array.isArray(value) ? value[0] : value;
  if (!isObject(first)) return false;
  const keys = keysOf(first).map((key) => key.toLowerCase());
  const has = (...wanted: string[]): boolean => wanted.every((key) => keys.includes(key));
  return has("role", "content") || has("from", "value") || Array.isArray(field(first, "messages"));
}
