import { randomUUID } from "node:crypto";
import type { ColumnMetaData } from "hyparquet";
import { RangeReader, type SeekableSource } from "../../../io/range-reader";
import { asDamage, check, chooseColumns, TOOL_STRUCTS } from "../columnar";
import type { FileReader, PlanOptions } from "../file-reader";
import { CHUNK_SIZE_IN_BYTES } from "../limits";
import { encrypted, type Footer, readFooter } from "./footer";
import { type Leaf, leavesOf, type Node } from "./layout";
import { PageCursor, spanOf } from "./pages";
import type { GroupPart, LeafPages, ParquetChunk } from "./read";

/** A row group over this size, uncompressed, is read a few pages at a time. */
const WHOLE_GROUP_IN_BYTES = 2 * CHUNK_SIZE_IN_BYTES;
const MAX_CHUNK_IN_ROWS = 1 << 15;
const FETCH_IN_BYTES = 16 << 20;
const SLICE_FETCH_IN_BYTES = 1 << 20;
/** Unwanted bytes between two wanted columns cost less than another request, up to this many. */
const GAP_IN_BYTES = 256 << 10;

interface Group {
  rowsBefore: number;
  numRows: number;
  /** One for each wanted leaf. */
  columns: ColumnMetaData[];
  /** Uncompressed, of those columns. */
  sizeInBytes: number;
}

export async function openParquet(source: SeekableSource): Promise<FileReader> {
  const metadata = await readFooter(source).catch((error) => Promise.reject(asDamage(error, source.name, "Parquet")));
  return {
    format: "parquet",
    numRows: metadata.row_groups.reduce((sum, group) => sum + Number(group.num_rows), 0),
    warnings: [],
    columns: metadata.columns.map(({ name }) => name),
    toolColumns: metadata.columns.filter(hasToolStruct).map(({ name }) => name),
    types: async () => (await import("./types")).typedColumnsOf(metadata),
    async *chunks(options) {
      try {
        yield* plan(source, metadata, options);
      } catch (error) {
        throw asDamage(error, source.name, "Parquet");
      }
    },
  };
}

function hasToolStruct(node: Node): boolean {
  if (node.kind !== "struct") return node.kind === "list" && hasToolStruct(node.item);
  return (node.children.length > 1 && TOOL_STRUCTS.includes(node.name)) || node.children.some(hasToolStruct);
}

async function* plan(source: SeekableSource, metadata: Footer, options: PlanOptions): AsyncIterable<ParquetChunk> {
  const { start, end } = options.rows ?? { start: 0, end: Infinity };
  const names = metadata.columns.map(({ name }) => name);
  const choice = chooseColumns(names, options);
  const leaves = choice.wanted.flatMap((index) => leavesOf(metadata.columns[index]));
  let totalRows = 0;
  const groups = metadata.row_groups
    .filter((group) => group.num_rows > 0n)
    .map((group): Group => {
      const columns = leaves.map(({ index, path }) => {
        const { meta_data: column, crypto_metadata, file_path } = group.columns[index];
        if (crypto_metadata || !column) throw encrypted(source.name, `The column "${path[0]}"`);
        check(!file_path, "its rows are in other files");
        check(spanOf(column).end <= source.sizeInBytes, "a column lies outside the file");
        return column;
      });
      const sizeInBytes = columns.reduce((sum, column) => sum + Number(column.total_uncompressed_size), 0);
      const numRows = Number(group.num_rows);
      totalRows += numRows;
      return { rowsBefore: totalRows - numRows, numRows, columns, sizeInBytes };
    })
    .filter(({ rowsBefore, numRows }) => rowsBefore < end && rowsBefore + numRows > start);

  const spans = groups.filter(isWhole).flatMap(({ columns }) => columns.map(spanOf));
  const joinedReader = new RangeReader(source, (offset, wantedEnd) => {
    let fetchEnd = wantedEnd;
    for (const span of spans) {
      if (span.start >= fetchEnd && span.start <= fetchEnd + GAP_IN_BYTES && span.end <= offset + FETCH_IN_BYTES)
        fetchEnd = span.end;
    }
    return fetchEnd;
  });

  const common = {
    kind: "parquet",
    file: source.name,
    planId: randomUUID(),
    schema: metadata.schema,
    optionalFields: metadata.optionalFields,
    ...choice,
  } as const;
  const bytesBefore = (rows: number): number => Math.round((rows / totalRows) * source.sizeInBytes);
  const chunkOf = (rowsBefore: number, parts: GroupPart[]): ParquetChunk => {
    const rowsAfter = parts.reduce((sum, part) => sum + part.endRow - part.startRow, rowsBefore);
    return { ...common, rowsBefore, parts, sizeInBytes: bytesBefore(rowsAfter) - bytesBefore(rowsBefore) };
  };

  let joined: GroupPart[] = [];
  let [joinedFrom, joinedSize] = [0, 0];
  for (const [index, group] of groups.entries()) {
    if (isWhole(group)) {
      if (joined.length === 0) [joinedFrom, joinedSize] = [group.rowsBefore, 0];
      joined.push({ startRow: 0, endRow: group.numRows, leaves: await wholeLeaves(group, leaves, joinedReader) });
      joinedSize += group.sizeInBytes;
      const next = groups.at(index + 1);
      const isFull =
        joinedSize >= CHUNK_SIZE_IN_BYTES / 2 || group.rowsBefore + group.numRows - joinedFrom >= MAX_CHUNK_IN_ROWS;
      if (next && isWhole(next) && !isFull) continue;
      yield chunkOf(joinedFrom, joined);
      joined = [];
      continue;
    }
    const isSliced = start > group.rowsBefore || end < group.rowsBefore + group.numRows;
    const cursors = group.columns.map((column, place) => {
      const fetchSize = isSliced ? SLICE_FETCH_IN_BYTES : FETCH_IN_BYTES;
      const reader = new RangeReader(source, (offset) => Math.min(offset + fetchSize, spanOf(column).end));
      return new PageCursor(reader, column, leaves[place]);
    });
    for await (const part of partsOf(group, cursors, end - group.rowsBefore)) {
      if (group.rowsBefore + part.endRow > start) yield chunkOf(group.rowsBefore + part.startRow, [part]);
    }
  }
  // An empty chunk tells a caller who asks for rows past the end how many there are.
  if (start >= totalRows) yield chunkOf(totalRows, []);
}

function isWhole({ sizeInBytes, numRows }: Group): boolean {
  return sizeInBytes <= WHOLE_GROUP_IN_BYTES && numRows <= MAX_CHUNK_IN_ROWS;
}

async function wholeLeaves({ columns, numRows }: Group, leaves: Leaf[], reader: RangeReader): Promise<LeafPages[]> {
  const pages: LeafPages[] = [];
  for (const [place, column] of columns.entries()) {
    const { start, end } = spanOf(column);
    const bytes = [await reader.portable(start, end - start)];
    const [leafIndex, numEntries] = [leaves[place].index, Number(column.num_values)];
    pages.push({ leafIndex, codec: column.codec, bytes, firstRow: 0, numRows, numEntries, place: String(start) });
  }
  return pages;
}

/** Cuts fall where pages of the largest column end, so that few bytes are decoded twice. */
async function* partsOf(group: Group, cursors: PageCursor[], lastRow: number): AsyncIterable<GroupPart> {
  const sizeOf = (cursor: PageCursor): number => Number(cursor.column.total_uncompressed_size);
  const largest = cursors.toSorted((a, b) => sizeOf(b) - sizeOf(a)).at(0);
  for (let startRow = 0, endRow = 0; startRow < Math.min(group.numRows, lastRow); startRow = endRow) {
    const pageEnd = await largest?.rowAfter(startRow, (CHUNK_SIZE_IN_BYTES * sizeOf(largest)) / group.sizeInBytes);
    endRow = Math.min(pageEnd ?? Infinity, startRow + MAX_CHUNK_IN_ROWS, group.numRows);
    const leaves: LeafPages[] = [];
    for (const cursor of cursors) leaves.push(await cursor.take(startRow, endRow));
    if (endRow === group.numRows) for (const cursor of cursors) cursor.finish(endRow);
    yield { startRow, endRow, leaves };
  }
}
