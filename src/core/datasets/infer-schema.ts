// The narrowest schema from which rows read back exactly. What no type can hold exactly is stored as JSON text.
import type { Problem } from "../../contracts/problem";
import { formatList } from "../../contracts/wording";
import { Bytes, entriesOf, isObject, type Json, type JsonObject, mayBeReordered } from "../../json/value";
import type { ColumnType, Field } from "./schema";

/** What has been seen in one place of the rows. It is plain data, and joining it is associative. */
export type Seen = { hasNull?: boolean } & (
  | { kind: "nothing" | "string" | "bytes" | "bool" | "int64" | "float64" | "json" }
  | { kind: "list"; item: Seen }
  /** Rows and turns are loose: their keys may vary. Any other object with varying keys would reach a template with nulls. */
  | { kind: "struct"; isLoose: boolean; fields: Map<string, { seen: Seen; isOptional: boolean }> }
);

export const NOTHING_SEEN: Seen = { kind: "nothing" };
const MAX_DEPTH = 12;
const MAX_FIELDS = 256;

export function seenIn(value: Json, depth = 0): Seen {
  if (value === null) return { kind: "nothing", hasNull: true };
  if (typeof value === "string") return { kind: value.isWellFormed() ? "string" : "json" };
  if (value instanceof Bytes) return { kind: "bytes" };
  if (typeof value === "boolean") return { kind: "bool" };
  if (typeof value === "bigint") return { kind: BigInt.asIntN(64, value) === value ? "int64" : "json" };
  if (depth > MAX_DEPTH) return { kind: "json" };
  if (Array.isArray(value))
    return {
      kind: "list",
      item: value.reduce<Seen>((seen, item) => joinSeen(seen, seenIn(item, depth + 1)), NOTHING_SEEN),
    };
  return isObject(value) ? seenInObject(value, depth) : { kind: Number.isInteger(value) ? "int64" : "float64" };
}

function seenInObject(object: JsonObject, depth: number): Seen {
  const entries = entriesOf(object);
  // The libraries join a field's path with dots, and keep fields in plain objects.
  const isAwkward = (key: string): boolean =>
    key === "" || key in Object.prototype || key.includes(".") || mayBeReordered(key);
  if (depth > 0 && (entries.length === 0 || entries.length > MAX_FIELDS || entries.some(([key]) => isAwkward(key))))
    return { kind: "json" };
  return {
    kind: "struct",
    isLoose: depth === 0 || (depth === 2 && Object.hasOwn(object, "role")),
    fields: new Map(entries.map(([key, value]) => [key, { seen: seenIn(value, depth + 1), isOptional: false }])),
  };
}

const withNull = (seen: Seen, hasNull?: boolean): Seen => (seen.hasNull === hasNull ? seen : { ...seen, hasNull });

export function joinSeen(a: Seen, b: Seen): Seen {
  const hasNull = a.hasNull || b.hasNull;
  if (a.kind === "nothing") return withNull(b, hasNull);
  // Bytes that happen to be UTF-8 are read as a string.
  if ((a.kind === "bytes" && b.kind === "string") || (a.kind === "string" && b.kind === "bytes"))
    return { kind: "bytes", hasNull };
  if (a.kind === "list" && b.kind === "list") return { kind: "list", item: joinSeen(a.item, b.item), hasNull };
  if (a.kind !== "struct" || b.kind !== "struct")
    return b.kind === "nothing" || a.kind === b.kind ? withNull(a, hasNull) : { kind: "json", hasNull };
  const isLoose = a.isLoose && b.isLoose;
  const isAlike = (): boolean =>
    [...a.fields.keys()].join("\0") === [...b.fields.keys()].join("\0") &&
    [...a.fields.values(), ...b.fields.values()].every(({ isOptional }) => !isOptional);
  if (!isLoose && !isAlike()) return { kind: "json", hasNull };
  const fields = new Map(a.fields);
  for (const [name, left] of a.fields) if (!b.fields.has(name)) fields.set(name, { ...left, isOptional: true });
  for (const [name, right] of b.fields) {
    const left = a.fields.get(name) ?? { seen: NOTHING_SEEN, isOptional: true };
    fields.set(name, { seen: joinSeen(left.seen, right.seen), isOptional: left.isOptional || right.isOptional });
  }
  return { kind: "struct", isLoose, fields, hasNull };
}

/** No fields unless all rows were objects. */
export function schemaOf(rows: Seen): Field[] {
  if (rows.kind !== "struct") return [];
  return [...rows.fields].map(([name, { seen, isOptional }]) => ({
    name,
    type: isOptional && seen.hasNull ? "json" : typeOf(seen),
    isOptional,
  }));
}

function typeOf(seen: Seen): ColumnType {
  if (seen.kind === "struct") return { struct: schemaOf(seen) };
  if (seen.kind === "list") return { list: typeOf(seen.item) };
  return seen.kind === "nothing" ? "string" : seen.kind;
}

/** The places that are stored as JSON text, such as `messages[].tool_calls`. */
function jsonPathsOf(type: ColumnType, path = ""): string[] {
  if (typeof type === "string") return type === "json" ? [path] : [];
  if ("stored" in type) return [];
  if ("list" in type) return jsonPathsOf(type.list, `${path}[]`);
  return type.struct.flatMap((child) => jsonPathsOf(child.type, path ? `${path}.${child.name}` : child.name));
}

export function storedAsJsonWarning(schema: Field[], file: string): Problem | undefined {
  const paths = jsonPathsOf({ struct: schema });
  if (paths.length === 0) return undefined;
  return {
    code: "stored-as-json",
    severity: "warning",
    message: `No one type holds these exactly, so they are stored as JSON: ${formatList(paths, 20)}.`,
    fix: "datasets 5 decodes such columns, and 3.6 refuses them: for that version, write JSONL.",
    at: { file },
  };
}
