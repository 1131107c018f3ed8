// Rows from the values and levels of leaf columns. Leaves that disagree on a row's structure are damage.
import { type Json, type JsonObject, objectOf } from "../../../json/value";
import { check, keyText, objectBuilder } from "../columnar";
import type { LeafData } from "./decode-pages";
import { type Leaf, leavesOf, type Node } from "./layout";
import { variantValue } from "./values";

const DISAGREE = "the parts of a nested column do not fit together";

/** `entry` indexes the levels, and `value` the values. */
export interface Cursor extends LeafData {
  entry: number;
  value: number;
}

export function cursorAt(data: LeafData, { level }: Leaf, row: number): Cursor {
  const { values, definitions, repetitions } = data;
  let [entry, value] = [0, 0];
  for (let left = row; left > 0; left--) {
    do if (definitions[entry++] === level) value++;
    while (entry < repetitions.length && repetitions[entry] > 0);
  }
  return { values, definitions, repetitions, entry, value };
}

/** The next rows of a column. `cursors` go by the leaves' indexes. With `isStored`, a map is a list of its entries. */
export function assemble(column: Node, cursors: Map<number, Cursor>, numRows: number, isStored: boolean): Json[] {
  const cursorsOf = (node: Node): Cursor[] => leavesOf(node).map(({ index }) => cursors.get(index) as Cursor);

  /** The node's parent exists, so no leaf may have a level below `least`. */
  function readerOf(node: Node, least: number): () => Json | undefined {
    const { level } = node;
    const absent = node.isOptional ? undefined : null;
    const below = cursorsOf(node);
    const [first] = below;
    const { definitions, repetitions, values } = first;
    const skip = (): void => {
      const found = definitions[first.entry];
      for (const cursor of below) check(found >= least && cursor.definitions[cursor.entry++] === found, DISAGREE);
    };
    if (node.kind === "leaf") {
      return () => {
        const found = definitions[first.entry++];
        if (found === level) return values[first.value++];
        check(found >= least, DISAGREE);
        return absent;
      };
    }
    if (node.kind === "struct") {
      const names = node.children.map(({ name }) => name);
      const readers = node.children.map((child) => readerOf(child, level));
      const build = objectBuilder(names, readers);
      return () => {
        if (definitions[first.entry] >= level) return node.isVariant ? variantValue(build(0)) : build(0);
        skip();
        return absent;
      };
    }
    const { item, repetition } = node;
    const readItem = readerOf(item, level + 1) as () => Json;
    const [key, value] = node.isMap && item.kind === "struct" ? item.children.map(({ name }) => name) : [];
    return () => {
      const found = definitions[first.entry];
      let list: Json[] = [];
      if (found > level) {
        let length = 1;
        for (let entry = first.entry + 1; entry < repetitions.length && repetitions[entry] >= repetition; entry++)
          if (repetitions[entry] === repetition) length++;
        list = new Array(length);
        for (let index = 0; index < length; index++) list[index] = readItem();
      } else skip();
      if (found < level) return absent;
      if (key === undefined) return list;
      const entries = (list as JsonObject[]).map((entry) => [entry[key] ?? null, entry[value] ?? null]);
      return isStored
        ? entries.map(([key, value]) => ({ key, value }))
        : objectOf(entries.map(([name, entry]) => [keyText(name), entry]));
    };
  }

  const read = readerOf(column, 0);
  const repeated = cursorsOf(column).filter(({ repetitions }) => repetitions.length > 0);
  const rows = new Array(numRows);
  for (let row = 0; row < numRows; row++) {
    for (const { repetitions, entry } of repeated) check(repetitions[entry] === 0, DISAGREE);
    rows[row] = read();
  }
  for (const { repetitions, entry } of repeated) check(!repetitions[entry], DISAGREE);
  return rows;
}
