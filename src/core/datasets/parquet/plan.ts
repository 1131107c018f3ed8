import { randomUUID } from "node:crypto";
import { type ColumnMetaData, type FileMetaData, parquetMetadata, parquetSchema } from "hyparquet";
import { getTreePath } from "hyparquet/src/schema.js";
import { asBuffer, startsWith } from "../../../io/bytes";
import { RangeReader, type SeekableSource } from "../../../io/range-reader";
import { asDamage, damagedFile, TOOL_STRUCTS } from "../columnar";
import type { FileReader, PlanOptions } from "../file-reader";
import { CHUNK_SIZE_IN_BYTES } from "../limits";
import { optionalFieldsIn } from "./optional-fields";
import { PageCursor, spanOf } from "./pages";
import type { GroupPart, LeafPages, ParquetChunk } from "./read";

const FOOTER_GUESS_IN_BYTES = 64 << 10;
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
    columns: parquetSchema(metadata).children.map(({ element }) => element.name),
    toolColumns: metadata.schema.some(({ name }) => TOOL_STRUCTS.includes(name)) ? ["messages", "tools"] : [],
    async *chunks(options) {
      try {
        yield* plan(source, metadata, options);
      } catch (error) {
        throw asDamage(error, source.name, "Parquet");
      }
    },
  };
}

async function readFooter(source: SeekableSource): Promise<FileMetaData> {
  const readTail = async (length: number): Promise<Buffer> => {
    const offset = Math.max(source.sizeInBytes - length, 0);
    return asBuffer(await source.read(offset, source.sizeInBytes - offset));
  };
  let tail = await readTail(FOOTER_GUESS_IN_BYTES);
  if (tail.length < 12 || !startsWith(tail, "PAR1", tail.length - 4))
    throw damagedFile(source.name, "Parquet", "is cut off before its end");
  const footerSize = tail.readUInt32LE(tail.length - 8) + 8;
  if (footerSize > source.sizeInBytes) throw new Error("its footer is larger than the file");
  if (footerSize > tail.length) tail = await readTail(footerSize);
  return parquetMetadata(tail, { geoparquet: false });
}

async function* plan(
  source: SeekableSource,
  metadata: FileMetaData,
  options: PlanOptions,
): AsyncIterable<ParquetChunk> {
  const { start, end } = options.rows ?? { start: 0, end: Infinity };
  const tree = parquetSchema(metadata);
  const names = tree.children
    .map(({ element }) => element.name)
    .filter((name) => options.columns?.includes(name) ?? true);
  let totalRows = 0;
  const groups = metadata.row_groups
    .map((group): Group => {
      const columns = group.columns.flatMap(({ meta_data }) =>
        meta_data && names.includes(meta_data.path_in_schema[0]) ? meta_data : [],
      );
      const sizeInBytes = columns.reduce((sum, column) => sum + Number(column.total_uncompressed_size), 0);
      const numRows = Number(group.num_rows);
      totalRows += numRows;
      return { rowsBefore: totalRows - numRows, numRows, columns, sizeInBytes };
    })
    .filter(({ rowsBefore, numRows }) => numRows > 0 && rowsBefore < end && rowsBefore + numRows > start);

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
    names,
    optionalFields: optionalFieldsIn(metadata.key_value_metadata),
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
      joined.push({ startRow: 0, endRow: group.numRows, leaves: await wholeLeaves(group, joinedReader) });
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
    const cursors = group.columns.map((column) => {
      const fetchSize = isSliced ? SLICE_FETCH_IN_BYTES : FETCH_IN_BYTES;
      const reader = new RangeReader(source, (offset) => Math.min(offset + fetchSize, spanOf(column).end));
      return new PageCursor(reader, column, getTreePath(tree, column.path_in_schema));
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

async function wholeLeaves({ columns }: Group, reader: RangeReader): Promise<LeafPages[]> {
  const leaves: LeafPages[] = [];
  for (const column of columns) {
    const { start, end } = spanOf(column);
    const bytes = [await reader.portable(start, end - start)];
    leaves.push({ path: column.path_in_schema, codec: column.codec, bytes, firstRow: 0, place: String(start) });
  }
  return leaves;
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
    yield { startRow, endRow, leaves };
  }
}
