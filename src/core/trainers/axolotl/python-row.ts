// A row as axolotl's Python code meets it.
import { JsonSyntaxError, parseJson } from "../../../json/parse";
import { field, type Json, type JsonObject, kindOf } from "../../../json/value";
import type { Shape } from "../../records/shape";
import { TemplateError, UNSUPPORTED } from "../../templates/errors";
import { braceFormat } from "../../templates/format";
import { str } from "../../templates/print";
import { truthy, type Value } from "../../templates/values";
import { crash, refuse } from "../failure";

/** A table gives null for a column that only other rows have. Nothing means that there is no such column. */
export function cell(row: JsonObject, column: string, shape: Shape): Json | undefined {
  const value = field(row, column);
  return value === undefined && shape.sampleKeys?.includes(column) ? null : value;
}

/** `key` is the one of the config that names the column, if there is one. */
export function requiredCell(row: JsonObject, column: string, shape: Shape, key?: string): Json {
  const value = cell(row, column, shape);
  if (value !== undefined) return value;
  return crash(
    `It has no column ${column}.`,
    `Rename the column, or set the dataset's ${key ?? "type"} to fit the rows.`,
  );
}

export const isTrue = (value: Json | undefined): boolean => value !== undefined && truthy(value as Value);

export function textIn(value: Json | undefined, path: string): string {
  return typeof value === "string" ? value : crash(`${path} is ${kindOf(value)}.`, "Make it a string.", path);
}

/** As an f-string prints it. */
export const printed = (value: Json): string => str(value as Value);

/** As `format.format(**values)`. */
export function formatted(format: string, values: Record<string, Json>): string {
  try {
    return braceFormat(format, [], new Map(Object.entries(values as Record<string, Value>)));
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    const names = Object.keys(values).map((name) => `{${name}}`);
    const fix = `Use only ${names.join(" and ")} in it, and write any other brace twice.`;
    if (error.kind === UNSUPPORTED) refuse(`${error.message}.`, fix);
    return crash(`The format ${JSON.stringify(format)} raises ${error.kind}: ${error.message}.`, fix);
  }
}

/** A string as the JSON that it holds, and any other value as it is. */
export function parsed(value: Json, path: string): Json {
  try {
    return typeof value === "string" ? parseJson(value) : value;
  } catch (error) {
    if (!(error instanceof JsonSyntaxError)) throw error;
    return crash(`${path} is a string that is not valid JSON.`, "Mend the JSON in it.", path);
  }
}
