// The types of a Parquet file's columns, in the form in which they can be written again.
import { schemaOfMessage } from "../arrow/schema";
import { featuresIn, type TypedColumn } from "../kept-types";
import type { ColumnType, Field } from "../schema";
import type { Footer } from "./footer";
import type { Node } from "./layout";

function typeOf(node: Node): ColumnType | undefined {
  if (node.kind === "leaf") {
    const { type, type_length, converted_type, logical_type, scale, precision } = node.element;
    if (type === "INT96")
      return { stored: { type: "INT64", logical_type: { type: "TIMESTAMP", unit: "NANOS", isAdjustedToUTC: false } } };
    // The writer spells the logical type of an integer wrongly, and the older annotation says the same.
    const integer =
      logical_type?.type === "INTEGER" && `${logical_type.isSigned ? "" : "U"}INT_${logical_type.bitWidth}`;
    const annotations = integer ? { converted_type: integer as "INT_8" } : { converted_type, logical_type };
    return { stored: { type, type_length, scale, precision, ...annotations } };
  }
  if (node.kind === "struct") {
    const struct = node.children.map(fieldOf);
    return node.isVariant || struct.includes(undefined) ? undefined : { struct: struct as Field[] };
  }
  const list = typeOf(node.item);
  if (!list || !node.isMap) return list && { list };
  const [key, value] = (list as { struct: Field[] }).struct;
  return {
    list: {
      struct: [
        { ...key, name: "key" },
        { ...value, name: "value" },
      ],
    },
    isMap: true,
  };
}

function fieldOf(node: Node): Field | undefined {
  const type = typeOf(node);
  return type && { name: node.name, type, isOptional: node.isOptional };
}

export function typedColumnsOf({ columns, key_value_metadata }: Footer): TypedColumn[] {
  const metadata = new Map(key_value_metadata?.map(({ key, value }) => [key, value ?? ""]));
  const arrow = metadata.get("ARROW:schema");
  const schema = arrow ? schemaOfMessage(Buffer.from(arrow, "base64")) : undefined;
  const features = featuresIn(schema?.metadata?.has("huggingface") ? schema.metadata : metadata);
  return columns.map((column, index) => ({
    name: column.name,
    field: fieldOf(column),
    arrowField: schema?.fields[index]?.name === column.name ? schema.fields[index] : undefined,
    feature: features.get(column.name),
  }));
}
