// A table stores null where a row lacks a field, and templates tell the two apart. Our files list such fields in their
// metadata, so that rows read back as they were written.
import type { KeyValue } from "hyparquet";
import type { ColumnType, Field } from "../schema";

const KEY = "tokenloom";
const FORMAT_VERSION = 1;

/** Paths name fields, and pass through lists. */
function pathsIn(type: ColumnType): string[][] {
  if (typeof type === "string" || "stored" in type) return [];
  if ("list" in type) return pathsIn(type.list);
  return type.struct.flatMap(({ name, type, isOptional }) => [
    ...(isOptional ? [[name]] : []),
    ...pathsIn(type).map((path) => [name, ...path]),
  ]);
}

export function optionalFieldsMetadata(schema: Field[]): KeyValue[] {
  const paths = pathsIn({ struct: schema });
  if (paths.length === 0) return [];
  return [{ key: KEY, value: JSON.stringify({ format_version: FORMAT_VERSION, optional_fields: paths }) }];
}

export function optionalFieldsIn(metadata: KeyValue[] | undefined): string[][] {
  const stored = JSON.parse(metadata?.find(({ key }) => key === KEY)?.value ?? "{}");
  return stored.format_version === FORMAT_VERSION ? stored.optional_fields : [];
}
