import { InputError } from "../../contracts/errors";
import type { Problem } from "../../contracts/problem";
import { rebase } from "../../contracts/problem-log";
import type { ByteSource } from "../../io/byte-source";
import type { Wanted } from "../../io/data-files";
import { withArchivesOpened } from "./archives";
import { filledNullsWarning } from "./columnar";
import type { Chunk, Dataset, Row } from "./dataset";
import type { FileReader, PlanOptions } from "./file-reader";
import { joinTypedColumns, type TypedColumn } from "./kept-types";
import { openFile } from "./open-file";
import { readChunk } from "./read-chunk";

const SAMPLE_SIZE_IN_ROWS = 100;
const NUM_FILES_CHECKED_FIRST = 64;
const SAMPLE_SIZE_IN_BYTES = 16 << 20;

/**
 * Content decides each file's format, unless the caller wrote it and says `isJsonl`. Remote files after the first are
 * opened only when their rows are reached. `wanted` chooses inside a zip archive or a workbook.
 */
export async function openDataset(
  given: ByteSource[],
  { isJsonl = false, wanted = {} }: { isJsonl?: boolean; wanted?: Wanted } = {},
): Promise<Dataset> {
  const warnings: Problem[] = [];
  const sources = await withArchivesOpened(given, { ...wanted, warn: (problem) => warnings.push(problem) });
  const opened = new Map<ByteSource, FileReader | undefined>();
  const readerOf = async (source: ByteSource): Promise<FileReader | undefined> => {
    if (opened.has(source)) return opened.get(source);
    const reader = await openFile(source, isJsonl, wanted.split);
    warnings.push(...(reader?.warnings ?? []));
    opened.set(source, reader);
    return reader;
  };

  let first: FileReader | undefined;
  for (const source of sources) first ??= await readerOf(source);
  if (!first) {
    const message = sources.length > 1 ? `All ${sources.length} files are empty.` : "The file is empty.";
    throw new InputError({ code: "empty-file", message, at: { file: given[0]?.name ?? "" } });
  }

  // So that what is odd about a later shard is said before the work starts.
  for (const source of sources.slice(0, NUM_FILES_CHECKED_FIRST)) if (source.path) await readerOf(source);

  let numRows: number | undefined = 0;
  for (const source of sources) {
    const count: number | undefined =
      source.path || opened.has(source) ? ((await readerOf(source)) ?? { numRows: 0 }).numRows : undefined;
    numRows = count === undefined ? undefined : numRows + count;
    if (numRows === undefined) break;
  }

  async function* chunks(options: PlanOptions = {}): AsyncIterable<Chunk> {
    // Rows can be left out only while all files so far have known how many they hold.
    let { rows } = options;
    let rowsBefore = 0;
    for (const source of sources.slice(options.files?.start, options.files?.end)) {
      if (rows && rowsBefore >= rows.end) return;
      const reader = await readerOf(source);
      if (!reader) continue;
      const inFile = rows && { start: rows.start - rowsBefore, end: rows.end - rowsBefore };
      let isFirst = true;
      for await (const chunk of reader.chunks({ ...options, rows: inFile })) {
        const before = chunk.rowsBefore ?? (isFirst ? 0 : undefined);
        yield { ...chunk, rowsBefore: rows && before !== undefined ? rowsBefore + before : undefined };
        isFirst = false;
      }
      if (reader.numRows === undefined) rows = undefined;
      else rowsBefore += reader.numRows;
    }
  }

  const samples = new Map<string, Promise<Row[]>>();
  const sample: Dataset["sample"] = (columns, fileIndex) => {
    const key = JSON.stringify([columns, sources.length > 1 && fileIndex]);
    const files = fileIndex === undefined ? undefined : { start: fileIndex, end: fileIndex + 1 };
    const rows = { start: 0, end: SAMPLE_SIZE_IN_ROWS };
    const found = samples.get(key) ?? firstRows(chunks({ columns, files, rows, isSample: true }));
    samples.set(key, found);
    return found;
  };
  const dataset: Dataset = {
    format: first.format,
    files: sources.map(({ name, path, sizeInBytes }) => ({ name, path, sizeInBytes })),
    sizeInBytes: sources.every(({ sizeInBytes }) => sizeInBytes !== undefined)
      ? sources.reduce((sum, { sizeInBytes = 0 }) => sum + sizeInBytes, 0)
      : undefined,
    numRows,
    warnings,
    columns: first.columns,
    async types() {
      const files: TypedColumn[][] = [];
      for (const source of sources) {
        const reader = await readerOf(source);
        if (reader && !reader.types) return undefined;
        if (reader?.types) files.push(await reader.types());
      }
      return joinTypedColumns(files);
    },
    sample,
    chunks,
  };
  const filledNulls = first.toolColumns?.length && filledNullsWarning(await sample(first.toolColumns));
  if (filledNulls) warnings.push(filledNulls);
  return dataset;
}

async function firstRows(chunks: AsyncIterable<Chunk>): Promise<Row[]> {
  const rows: Row[] = [];
  let origin = { file: "", rowsBefore: 0, linesBefore: 0 };
  let sizeInBytes = 0;
  for await (const chunk of chunks) {
    const block = await readChunk(chunk);
    origin = {
      file: chunk.file,
      rowsBefore: rows.length,
      linesBefore: chunk.file === origin.file ? origin.linesBefore : 0,
    };
    for (let index = 0; index < block.numRows && rows.length < SAMPLE_SIZE_IN_ROWS; index++) {
      const row = block.row(index);
      if (row.problem) row.problem = { ...row.problem, at: rebase(row.problem.at, origin) };
      rows.push({ ...row, at: { ...row.at, ...rebase(row.at, origin) } });
    }
    origin.linesBefore += block.numLines;
    sizeInBytes += chunk.sizeInBytes;
    if (rows.length === SAMPLE_SIZE_IN_ROWS || (rows.length > 0 && sizeInBytes > SAMPLE_SIZE_IN_BYTES)) break;
  }
  return rows;
}
