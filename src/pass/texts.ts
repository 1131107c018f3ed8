import { InputError } from "../contracts/errors";
import type { ProblemLog } from "../contracts/problem-log";
import type { Row } from "../core/datasets/dataset";
import { type Column, columnAt, nestedColumn, valueAt } from "../core/records/column";
import { contentsOf } from "../core/records/content";
import { toRecord } from "../core/records/read";
import { examplesOf } from "../core/records/record";
import { columnsOf, detectShape, type Shape } from "../core/records/shape";
import { field, isObject, type Json, keysOf, kindOf } from "../json/value";

/** Where a row's text is: in one column, or in the turns of a conversation or pair. */
export type TextSource = { name: string; column: Column } | { shape: Shape };

export interface TextOptions {
  data: string;
  field?: string;
  map?: Record<string, string>;
}

export function findTextColumn(sample: Json[], options: TextOptions): TextSource {
  const name = options.field ?? options.map?.text ?? "text";
  const rows = sample.filter(isObject);
  const column = rows.some((row) => field(row, name) !== undefined) ? columnAt(name) : nestedColumn(name);
  // With no readable row, the pass over the data will say what is wrong.
  if (sample.length === 0 || rows.some((row) => valueAt(row, column) !== undefined)) return { name, column };
  const names = [...new Set(rows.flatMap(keysOf))];
  const found = names.length > 0 ? `The columns are: ${names.join(", ")}.` : "The rows have no columns.";
  throw new InputError({
    code: "missing-column",
    message: `There is no column "${name}". ${found}`,
    fix: "Name the column of the text with --field.",
    at: { file: options.data },
  });
}

/** The text column, or else the contents of rows of any known shape. */
export function findTexts(sample: Json[], options: TextOptions): TextSource {
  try {
    return findTextColumn(sample, options);
  } catch (missing) {
    if (options.field !== undefined || options.map?.text !== undefined) throw missing;
    let shape: Shape;
    try {
      shape = detectShape(sample, options.map);
    } catch (unknown) {
      throw options.map ? unknown : missing;
    }
    if (shape.name === "tokenized") throw missing;
    return { shape };
  }
}

export function columnsRead(source: TextSource): string[] {
  return "shape" in source ? columnsOf(source.shape) : [String(source.column.steps[0])];
}

/** A row's texts. A row that has none is logged. */
export function textsOf(row: Row, source: TextSource, log: ProblemLog): string[] | undefined {
  if (row.problem) return void log.add(row.problem);
  if ("shape" in source) {
    const outcome = toRecord(row.value, source.shape);
    if ("record" in outcome) return examplesOf(outcome.record).flatMap(contentsOf);
    return void log.add({ ...outcome.problem, at: { ...row.at, path: outcome.path } });
  }
  const text = valueAt(row.value, source.column);
  if (typeof text === "string" && text.isWellFormed()) return [text];
  const fault =
    typeof text === "string"
      ? { code: "lone-surrogate", message: "The text holds half of a surrogate pair, which UTF-8 cannot store." }
      : text === null || text === undefined
        ? { code: "null-text", message: `The text is ${kindOf(text)}.` }
        : { code: "invalid-row", message: `The text is ${kindOf(text)}, not a string.` };
  log.add({ ...fault, severity: "error", fix: "Mend the row or remove it.", at: { ...row.at, path: source.name } });
  return undefined;
}
