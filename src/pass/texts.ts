// For jobs that read plain texts: where a row's text is.

import { InputError, setOption } from "../contracts/errors";
import type { Dataset } from "../core/datasets/dataset";
import { columnAt, nestedColumn, valueAt } from "../core/records/column";
import { namesIn } from "../core/records/mapping";
import { columnsToDetect, type Shape } from "../core/records/shape";
import { isObject, type Json } from "../json/value";
import { type ShapeOptions, sampleOf, shapeOf } from "./source";

export type TextOptions = ShapeOptions & { field?: string };

const textColumnName = ({ field, map }: TextOptions): string => field ?? map?.text ?? "text";

/** A key may hold a dot, so the field is tried as a key before it is read as a path. */
export function textColumnIn(sample: Json[], options: TextOptions): Shape {
  const name = textColumnName(options);
  const rows = sample.filter(isObject);
  // With no readable row, the pass over the data will say what is wrong.
  const text = [columnAt(name), nestedColumn(name)].find(
    (column) => sample.length === 0 || rows.some((row) => valueAt(row, column) !== undefined),
  );
  if (text) return { name: "text", columns: { text }, turnKeys: {} };
  const names = namesIn(rows).slice(0, 30);
  throw new InputError({
    code: "missing-column",
    message: `There is no column "${name}". ${names.length > 0 ? `The columns are: ${names.join(", ")}.` : "The rows have no columns."}`,
    fix: "Name the column of the text.",
    action: setOption("field"),
    at: { file: options.data },
  });
}

export async function findTextColumn(dataset: Dataset, options: TextOptions): Promise<Shape> {
  return textColumnIn(await sampleOf(dataset, columnsToDetect({ text: textColumnName(options) })), options);
}

/** The text column, or else any known shape that has texts. */
export function findTexts(dataset: Dataset, options: TextOptions): Promise<Shape> {
  return findTextColumn(dataset, options).catch(async (missing) => {
    if (options.field !== undefined || options.map?.text !== undefined) throw missing;
    const shape = await shapeOf(dataset, options).catch((unknown) => Promise.reject(options.map ? unknown : missing));
    return shape.name === "tokenized" ? Promise.reject(missing) : shape;
  });
}
