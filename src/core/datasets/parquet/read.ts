import type { CompressionCodec, SchemaElement } from "hyparquet";
import { loadAll, type PortableBytes } from "../../../io/bytes";
import type { Json } from "../../../json/value";
import { asDamage, type ColumnChoice, check, objectBuilder } from "../columnar";
import type { Chunk, RowBlock } from "../dataset";
import { assemble, type Cursor, cursorAt } from "./assemble";
import { decodePages, decompressorOf, type LeafData } from "./decode-pages";
import { columnsOf, type Leaf, leavesOf, type Node } from "./layout";
import { converterOf, storedConverterOf } from "./values";

/** Pages of one leaf column. They may hold rows before and after those that are wanted. */
export interface LeafPages {
  leafIndex: number;
  codec: CompressionCodec;
  bytes: PortableBytes[];
  firstRow: number;
  numRows: number;
  numEntries: number;
  /** Equal for the same pages of one plan. */
  place: string;
}

/** Rows count from the start of their row group. */
export interface GroupPart {
  startRow: number;
  endRow: number;
  leaves: LeafPages[];
}

export interface ParquetChunk extends Chunk, ColumnChoice {
  kind: "parquet";
  planId: string;
  schema: SchemaElement[];
  optionalFields: string[][];
  parts: GroupPart[];
}

/** One page of a small column can span many chunks, so the last chunk's pages are kept decoded. */
const lastLeaves = { json: new Map<string, LeafData>(), stored: new Map<string, LeafData>() };

export async function readParquet(chunk: ParquetChunk): Promise<RowBlock> {
  const { file, wanted, hasAllNames } = chunk;
  const all = columnsOf(chunk.schema, chunk.optionalFields);
  const read = (columns: Node[], form: keyof typeof lastLeaves): Promise<Json[][]> =>
    readColumns(chunk, columns, form).catch((error) => Promise.reject(asDamage(error, file, "Parquet")));
  const chosen = wanted.map((index) => all[index]);
  const values = await read(chosen, "json");
  const shown = hasAllNames ? all : chosen;
  const build = objectBuilder(
    shown.map(({ name }) => name),
    shown.map((column) => {
      const cells = values[chosen.indexOf(column)];
      return cells ? (index) => cells[index] : () => null;
    }),
  );
  return {
    numRows: chunk.parts.reduce((sum, part) => sum + part.endRow - part.startRow, 0),
    numLines: 0,
    row: (index) => ({ at: { file, row: index + 1 }, value: build(index) }),
    storedColumns: (names) =>
      read(
        names.map((name) => chosen.findLast((column) => column.name === name) as Node),
        "stored",
      ),
  };
}

async function readColumns(chunk: ParquetChunk, columns: Node[], form: keyof typeof lastLeaves): Promise<Json[][]> {
  const leaves = new Map(columns.flatMap(leavesOf).map((leaf) => [leaf.index, leaf]));
  const keyOf = ({ place }: LeafPages): string => `${chunk.planId} ${place}`;
  const known = lastLeaves[form];
  const needed = chunk.parts.flatMap((part) => part.leaves.filter(({ leafIndex }) => leaves.has(leafIndex)));
  const loaded = await loadAll(needed.flatMap((pages) => (known.has(keyOf(pages)) ? [] : pages.bytes)));
  const decode = async (pages: LeafPages, leaf: Leaf): Promise<LeafData> => {
    const convert = form === "json" ? converterOf(leaf) : storedConverterOf(leaf);
    const data = decodePages(
      pages.bytes.map(loaded),
      pages.numEntries,
      leaf,
      await decompressorOf(pages.codec),
      convert,
    );
    const { definitions, repetitions } = data;
    let numRows = definitions.length;
    for (let entry = 1; entry < repetitions.length; entry++) if (repetitions[entry] > 0) numRows--;
    check(numRows === pages.numRows, `column ${leaf.path[0]} has the wrong number of rows`);
    return data;
  };
  const parts: Json[][][] = [];
  for (const { startRow, endRow, leaves: pagesOfPart } of chunk.parts) {
    const cursors = new Map<number, Cursor>();
    const decoded = new Map<string, LeafData>();
    for (const pages of pagesOfPart) {
      const leaf = leaves.get(pages.leafIndex);
      if (!leaf) continue;
      const data = known.get(keyOf(pages)) ?? (await decode(pages, leaf));
      if (pages.firstRow + pages.numRows > endRow) decoded.set(keyOf(pages), data);
      cursors.set(leaf.index, cursorAt(data, leaf, startRow - pages.firstRow));
    }
    lastLeaves[form] = decoded;
    parts.push(columns.map((column) => assemble(column, cursors, endRow - startRow, form === "stored")));
  }
  return parts.length === 1 ? parts[0] : columns.map((_, index) => parts.flatMap((part) => part[index]));
}
