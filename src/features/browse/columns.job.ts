import type { columnsJob } from "../../contracts/columns";
import { stringifyJson } from "../../json/stringify";
import { entriesOf, isObject, type Json, kindOf } from "../../json/value";
import { openInput } from "../../pass/input";
import type { JobHandler } from "../../worker/context";

const MOST_COLUMNS = 500;
const MOST_EXAMPLES = 3;
const EXAMPLE_LENGTH = 80;
const DEEPEST = 3;

/** Every column, and the places inside it in the form that `--map` takes: `a.b`, `a[0].b`. */
function* placesIn(value: Json, path: string, depth: number): Generator<[string, Json, boolean]> {
  if (path) yield [path, value, depth > 1];
  if (depth === DEEPEST) return;
  if (isObject(value)) {
    for (const [key, inner] of entriesOf(value)) yield* placesIn(inner, path ? `${path}.${key}` : key, depth + 1);
  } else if (Array.isArray(value)) {
    for (const [index, inner] of value.slice(0, 2).entries()) yield* placesIn(inner, `${path}[${index}]`, depth + 1);
  }
}

export const run: JobHandler<typeof columnsJob> = async (options, context) => {
  const columns = new Map<string, { path: string; isInner: boolean; kind: string; examples: string[] }>();
  for (const row of await (await openInput(options, context)).sample()) {
    for (const [path, value, isInner] of placesIn(row.value ?? null, "", 0)) {
      if (value === null || (!columns.has(path) && columns.size === MOST_COLUMNS)) continue;
      const column = columns.get(path) ?? { path, isInner, kind: kindOf(value).replace(/^an? /, ""), examples: [] };
      columns.set(path, column);
      if (column.examples.length === MOST_EXAMPLES) continue;
      const text = (typeof value === "string" ? value : stringifyJson(value)).slice(0, 400).replace(/\s+/g, " ").trim();
      const example = text.length > EXAMPLE_LENGTH ? `${text.slice(0, EXAMPLE_LENGTH)}…` : text;
      if (example && !column.examples.includes(example)) column.examples.push(example);
    }
  }
  return [...columns.values()];
};
