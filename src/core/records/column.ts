import type { MapField } from "../../contracts/shapes";
import { parseCell } from "../../json/cell";
import { field, isObject, type Json, type JsonObject, keysOf } from "../../json/value";
import { wrongKind } from "./row-fault";

/** Where a field stands in a row. */
export interface Column {
  /** As the user would write it: `answer`, `input.messages`, `turns[0].text`. Empty for the row itself. */
  path: string;
  /** A key, an index, or null for every item of a list. */
  steps: (string | number | null)[];
  /** The usual spelling, where the file writes the key in another letter case. */
  usualKey?: string;
  /** No row of the sample has it, so it is not worth looking for in other spellings. */
  isUnseen?: boolean;
}

export type Columns = Partial<Record<MapField, Column>>;

export function columnAt(key: string): Column {
  return { path: key, steps: [key] };
}

/** `a.b`, `a[0].b`, `a.0.b` or `a[].b`. */
export function nestedColumn(path: string): Column {
  const steps = (path.match(/\[\d*\]|[^.[\]]+/g) ?? []).map((step) => {
    if (step === "[]") return null;
    return step.startsWith("[") ? Number(step.slice(1, -1)) : step;
  });
  return { path, steps };
}

/** The object's own spelling of a key, whatever its letter case and the spaces around it. */
export function spellingOf(object: JsonObject, key: string): string | undefined {
  if (Object.hasOwn(object, key)) return key;
  const wanted = key.trim().toLowerCase();
  return keysOf(object).find((own) => own.trim().toLowerCase() === wanted);
}

/** The value in a column. A key found in another spelling is added to `mends`. */
export function valueAt(row: Json, column: Column, mends?: string[]): Json | undefined {
  if (column.isUnseen && !(isObject(row) && Object.hasOwn(row, column.steps[0] as string))) return undefined;
  const value = descend(row, column.steps, 0, mends);
  if (column.usualKey !== undefined && isObject(row) && Object.hasOwn(row, column.path))
    mends?.push(keyMend(column.path, column.usualKey));
  return value;
}

/** A list that may be held in a string, as a CSV cell holds it. */
export function readList(value: Json | undefined, path: string, expected: string, mends: string[]): Json[] {
  if (Array.isArray(value)) return value;
  const parsed = typeof value === "string" ? parseCell(value) : undefined;
  if (!Array.isArray(parsed)) throw wrongKind(path, value, expected);
  mends.push(`The string in "${path}" was read as a list.`);
  return parsed;
}

/** An empty cell is null in Parquet, "" in CSV and NaN from pandas. */
export function isFilled(value: Json | undefined): boolean {
  return value !== undefined && value !== null && value !== "" && !Number.isNaN(value);
}

export function keyMend(found: string, usual: string): string {
  return `The key ${JSON.stringify(found)} was read as ${JSON.stringify(usual)}.`;
}

function asList(value: Json): Json[] {
  return Array.isArray(value) ? value : [value];
}

function descend(start: Json, steps: Column["steps"], from: number, mends?: string[]): Json | undefined {
  let value: Json | undefined = start;
  for (let index = from; index < steps.length; index++) {
    const step = steps[index];
    if (Array.isArray(value)) {
      if (step === null) return value.flatMap((item): Json[] => asList(descend(item, steps, index + 1, mends) ?? []));
      value = value[Number(step)];
    } else if (isObject(value) && typeof step === "string") {
      const key = spellingOf(value, step);
      if (key === undefined) return undefined;
      if (key !== step && key !== key.trim().toLowerCase()) mends?.push(keyMend(key, step));
      value = field(value, key);
    } else return undefined;
  }
  return value;
}
