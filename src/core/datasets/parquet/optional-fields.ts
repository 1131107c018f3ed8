// A table stores null where a row lacks a field, and templates tell the two apart. Our files list such fields in their
// metadata, so that rows read back as they were written.
import type { KeyValue, SchemaTree } from "hyparquet";
import { field, isObject, type Json } from "../../../json/value";
import type { ColumnType, Field } from "../schema";

const KEY = "tokenloom";
const FORMAT_VERSION = 1;

/** Paths name fields, and pass through lists. */
function pathsIn(type: ColumnType): string[][] {
  if (typeof type === "string") return [];
  if ("list" in type) return pathsIn(type.list);
  return type.struct.flatMap(({ name, type, isOptional }) => [
    ...(isOptional ? [[name]] : []),
    ...pathsIn(type).map((path) => [name, ...path]),
  ]);
}

export function optionalFieldsMetadata(schema: Field[]): KeyValue[] | undefined {
  const paths = pathsIn({ struct: schema });
  if (paths.length === 0) return undefined;
  return [{ key: KEY, value: JSON.stringify({ format_version: FORMAT_VERSION, optional_fields: paths }) }];
}

export function optionalFieldsIn(metadata: KeyValue[] | undefined): string[][] {
  const stored = JSON.parse(metadata?.find(({ key }) => key === KEY)?.value ?? "{}");
  return stored.format_version === FORMAT_VERSION ? stored.optional_fields : [];
}

export function isOptionalField(schemaPath: SchemaTree[], optionalFields: string[][]): boolean {
  // A list adds two nodes: a repeated group, and its element.
  const isRepeated = (depth: number): boolean => schemaPath[depth].element.repetition_type === "REPEATED";
  const names = schemaPath.flatMap(({ element }, depth) =>
    depth === 0 || isRepeated(depth) || isRepeated(depth - 1) ? [] : element.name,
  );
  return !isRepeated(schemaPath.length - 2) && optionalFields.some((path) => path.join("\0") === names.join("\0"));
}

/** What a JSON column gives for the text `null`, until `dropMissing` has told it from a missing field. */
export const WRITTEN_NULL: Json = Object.freeze({});

export function dropMissing(value: Json | undefined, path: string[], depth = 0): void {
  if (Array.isArray(value)) for (const item of value) dropMissing(item, path, depth);
  if (!isObject(value)) return;
  const child = field(value, path[depth]);
  if (depth + 1 < path.length) dropMissing(child, path, depth + 1);
  else if (child === null) delete value[path[depth]];
  else if (child === WRITTEN_NULL) value[path[depth]] = null;
}
