// What a Parquet schema means: which groups are lists, maps and structs, and at which levels their values exist.
import type { SchemaElement } from "hyparquet";
import { check, MAX_TABLE_DEPTH } from "../columnar";

export interface LeafNode {
  kind: "leaf";
  element: SchemaElement;
  /** Its place among the columns of a row group. */
  index: number;
  path: string[];
  maxRepetition: number;
  isInVariant: boolean;
}

export type Node = {
  name: string;
  /** From this definition level on, the value is not null. */
  level: number;
  /** Null here means that the row lacks the field. */
  isOptional: boolean;
} & (
  | LeafNode
  | { kind: "struct"; children: Node[]; isVariant: boolean }
  /** A list has items from the definition level after its own. */
  | { kind: "list"; item: Node; repetition: number; isMap: boolean }
);
export type Leaf = Node & LeafNode;

interface Tree {
  element: SchemaElement;
  children: Tree[];
}

interface Place {
  level: number;
  repetition: number;
  path: string[];
  /** The names of the fields on the way, without those that lists add. */
  fields: string[];
  isInVariant: boolean;
}

/** The logical type rules where a file has both. */
export function annotationOf({ logical_type, converted_type }: SchemaElement): string | undefined {
  return logical_type?.type ?? converted_type;
}

export function leavesOf(node: Node): Leaf[] {
  if (node.kind === "leaf") return [node];
  return node.kind === "list" ? leavesOf(node.item) : node.children.flatMap(leavesOf);
}

/** The library takes whatever kind of value the bytes name, where the format has only small numbers and names. */
function isPlain(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return !Array.isArray(value) && Object.values(value).every(isPlain);
  return typeof value !== "bigint";
}

function treeOf(schema: SchemaElement[]): Tree {
  let next = 0;
  const take = (depth: number): Tree => {
    const element = schema[next++];
    const count = element?.num_children ?? 0;
    const isSound = typeof element?.name === "string" && count >= 0 && next + count <= schema.length;
    check(isSound && depth <= 2 * MAX_TABLE_DEPTH, "its schema is no tree");
    check(isPlain(element), "a field's type has a value of the wrong kind");
    check(depth === 0 || (element.repetition_type && (count > 0 || element.type)), "a field has no type");
    return { element, children: Array.from({ length: count }, () => take(depth + 1)) };
  };
  const root = take(0);
  check(next === schema.length, "its schema is no tree");
  return root;
}

/** The top-level columns. The rules for old forms of lists are those of the format's LogicalTypes.md. */
export function columnsOf(schema: SchemaElement[], optionalFields: string[][]): Node[] {
  const optional = new Set(optionalFields.map((path) => path.join("\0")));
  let numLeaves = 0;
  const below = (place: Place, { element }: Tree): Place => ({
    ...place,
    level: place.level + (element.repetition_type === "REQUIRED" ? 0 : 1),
    repetition: place.repetition + (element.repetition_type === "REPEATED" ? 1 : 0),
    path: [...place.path, element.name],
  });
  const member = (tree: Tree, parent: Place): Node => {
    const fields = [...parent.fields, tree.element.name];
    return { ...nodeOf(tree, { ...parent, fields }), isOptional: optional.has(fields.join("\0")) };
  };
  const listOf = (name: string, items: Place, item: Node, isMap = false): Node => {
    return { kind: "list", name, level: items.level - 1, isOptional: false, item, repetition: items.repetition, isMap };
  };
  const nodeOf = (tree: Tree, parent: Place): Node => {
    const place = below(parent, tree);
    const node = contentOf(tree, place);
    return tree.element.repetition_type === "REPEATED" ? listOf(node.name, place, node) : node;
  };
  const contentOf = ({ element, children }: Tree, place: Place): Node => {
    const { name } = element;
    const common = { name, level: place.level, isOptional: false };
    const { path, repetition: maxRepetition, isInVariant } = place;
    if (children.length === 0)
      return { ...common, kind: "leaf", element, index: numLeaves++, path, maxRepetition, isInVariant };
    const annotation = annotationOf(element);
    const isGroupType = /^(LIST|MAP|MAP_KEY_VALUE|VARIANT)$/.test(annotation ?? "LIST");
    check(isGroupType && (!element.logical_type || element.logical_type.type), "a group has the type of a value");
    const [entries] = children;
    const isMap = annotation === "MAP" || (annotation === "MAP_KEY_VALUE" && element.repetition_type !== "REPEATED");
    if (annotation !== "LIST" && !isMap) {
      const isVariant = annotation === "VARIANT";
      const inner = { ...place, isInVariant: isInVariant || isVariant };
      return { ...common, kind: "struct", isVariant, children: children.map((child) => member(child, inner)) };
    }
    check(children.length === 1 && entries.element.repetition_type === "REPEATED", "a list has no repeated part");
    const items = below(place, entries);
    const isWrapper =
      entries.children.length === 1 &&
      entries.children[0].element.repetition_type !== "REPEATED" &&
      !["array", `${name}_tuple`].includes(entries.element.name);
    const item = isWrapper ? nodeOf(entries.children[0], items) : contentOf(entries, items);
    return listOf(name, items, item, isMap && entries.children.length === 2);
  };
  const root: Place = { level: 0, repetition: 0, path: [], fields: [], isInVariant: false };
  return treeOf(schema).children.map((child) => member(child, root));
}
