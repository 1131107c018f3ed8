// What a conversion from a table to Parquet carries over: column types, Arrow's finer types and the `datasets` features.
import type { Field as ArrowField } from "@uwdata/flechette";
import { tryParseJson } from "../../json/cell";
import { stringifyJson } from "../../json/stringify";
import { entriesOf, isObject, type Json, objectOf } from "../../json/value";
import type { Metadata } from "./codec";
import type { ColumnType, Field } from "./schema";

export interface TypedColumn {
  name: string;
  /** Absent where we cannot write the type, or where the files of a dataset differ in it. */
  field?: Field;
  arrowField?: ArrowField;
  feature?: Json;
}

export function featuresIn(metadata: Map<string, string> | null | undefined): Map<string, Json> {
  const root = tryParseJson(metadata?.get("huggingface") ?? "");
  const features = isObject(root) && isObject(root.info) ? root.info.features : undefined;
  return new Map(isObject(features) ? entriesOf(features) : []);
}

/** The columns of all files. One keeps its type only if every file has it, with that type and the same feature. */
export function joinTypedColumns(files: TypedColumn[][]): TypedColumn[] {
  const keyOf = ({ field, feature = null }: TypedColumn): string => JSON.stringify(field) + stringifyJson(feature);
  const byName = files.map((columns) => new Map(columns.map((column) => [column.name, column])));
  return [...new Map(byName.flatMap((columns) => [...columns]))].map(([name, column]) => {
    const isSame = byName.every((columns) => keyOf(columns.get(name) ?? { name }) === keyOf(column));
    return isSame ? column : { name };
  });
}

/** What the footer of a file with this schema says of the columns that were kept. */
export async function keptMetadata(schema: Field[], kept: TypedColumn[]): Promise<Metadata> {
  const features = kept.flatMap(({ name, feature }) => (feature === undefined ? [] : [[name, feature] as const]));
  const metadata: Metadata = new Map();
  if (features.length > 0) metadata.set("huggingface", stringifyJson({ info: { features: objectOf(features) } }));
  const arrowFields = new Map(kept.map(({ name, arrowField }) => [name, arrowField]));
  if (kept.length === 0 || kept.some(({ arrowField }) => !arrowField)) return metadata;
  const { arrowFieldOf, schemaMessage } = await import("./arrow/write");
  const fields = schema.map(({ name, type }) => arrowFields.get(name) ?? arrowFieldOf(name, type));
  return new Map([...metadata, ["ARROW:schema", Buffer.from(schemaMessage(fields, metadata)).toString("base64")]]);
}

/** The places in a column whose type JSON lacks, each with what its values are: `image.bytes (bytes)`. */
export function placesBeyondJson(type: ColumnType, path: string): string[] {
  if (typeof type === "string") return [];
  if ("list" in type) return placesBeyondJson(type.list, `${path}[]`);
  if ("struct" in type) return type.struct.flatMap((child) => placesBeyondJson(child.type, `${path}.${child.name}`));
  const { type: physical, logical_type, converted_type } = type.stored;
  const annotation = logical_type?.type ?? converted_type ?? physical ?? "";
  const kind = /^(DATE|TIMESTAMP|TIME|DECIMAL|UUID)|BYTE_ARRAY$/.exec(annotation);
  return kind ? [`${path} (${kind[1]?.toLowerCase() ?? "bytes"})`] : [];
}
