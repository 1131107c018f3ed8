import { formatList } from "../../contracts/wording";
import { entriesOf, isObject, type Json, kindOf } from "../../json/value";

/** The kinds of value that each column has in these rows, in words. Null is no kind. */
export function kindsOfColumns(rows: Json[]): Map<string, Set<string>> {
  const kinds = new Map<string, Set<string>>();
  for (const [name, value] of rows.filter(isObject).flatMap(entriesOf)) {
    kinds.set(name, kinds.get(name) ?? new Set());
    if (value !== null) kinds.get(name)?.add(kindOf(value));
  }
  return kinds;
}

/** `The columns are: id (a number), text (a string).` */
export function describeColumns(rows: Json[]): string {
  const columns = [...kindsOfColumns(rows)].map(([name, kinds]) =>
    kinds.size > 0 ? `${name} (${[...kinds].join(" or ")})` : name,
  );
  return columns.length > 0 ? `The columns are: ${formatList(columns, 40)}.` : "The rows have no columns.";
}
