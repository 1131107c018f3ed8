import { type FileMetaData, parquetMetadata } from "hyparquet";
import { InputError } from "../../../contracts/errors";
import { asBuffer, startsWith } from "../../../io/bytes";
import type { SeekableSource } from "../../../io/range-reader";
import { check, damagedFile } from "../columnar";
import { columnsOf, leavesOf, type Node } from "./layout";
import { optionalFieldsIn } from "./optional-fields";
import { structSize } from "./thrift";

const FOOTER_GUESS_IN_BYTES = 64 << 10;

export interface Footer extends FileMetaData {
  columns: Node[];
  optionalFields: string[][];
}

export function encrypted(file: string, what: string): InputError {
  const fix = "Decrypt it with the program and the keys that wrote it.";
  return new InputError({ code: "binary-file", message: `${what} is encrypted.`, fix, at: { file } });
}

/** The footer, once its schema and its row groups agree. */
export async function readFooter(source: SeekableSource): Promise<Footer> {
  const readTail = async (length: number): Promise<Buffer> => {
    const offset = Math.max(source.sizeInBytes - length, 0);
    return asBuffer(await source.read(offset, source.sizeInBytes - offset));
  };
  let tail = await readTail(FOOTER_GUESS_IN_BYTES);
  if (startsWith(tail, "PARE", tail.length - 4)) throw encrypted(source.name, "The Parquet file");
  if (tail.length < 12 || !startsWith(tail, "PAR1", tail.length - 4))
    throw damagedFile(source.name, "Parquet", "is cut off before its end");
  const footerSize = tail.readUInt32LE(tail.length - 8) + 8;
  check(footerSize <= source.sizeInBytes, "its footer is larger than the file");
  if (footerSize > tail.length) tail = await readTail(footerSize);
  structSize(tail.subarray(-footerSize, -8));
  const metadata = parquetMetadata(tail, { geoparquet: false });
  const lists = [metadata.schema, metadata.row_groups, metadata.key_value_metadata ?? []];
  check(lists.every(Array.isArray), "its footer has a value of the wrong kind");
  const optionalFields = optionalFieldsIn(metadata.key_value_metadata);
  const columns = columnsOf(metadata.schema, optionalFields);
  const leaves = columns.flatMap(leavesOf);
  for (const { columns: chunks, num_rows } of metadata.row_groups) {
    check(typeof num_rows === "bigint" && chunks.length === leaves.length, "a row group does not fit the schema");
    check(num_rows >= 0n && Number.isSafeInteger(Number(num_rows)), "a row group has no number of rows");
    for (const [index, { meta_data: chunk, crypto_metadata }] of chunks.entries()) {
      if (crypto_metadata || num_rows === 0n) continue;
      const { path, element, maxRepetition } = leaves[index];
      const isSame = chunk && chunk.type === element.type && chunk.path_in_schema.join("\0") === path.join("\0");
      check(isSame, "a row group does not fit the schema");
      const sizes = [chunk.num_values, chunk.total_compressed_size, chunk.total_uncompressed_size];
      const isSound = [...sizes, chunk.data_page_offset].every((size) => typeof size === "bigint" && size >= 0n);
      const hasAllRows = maxRepetition > 0 ? chunk.num_values >= num_rows : chunk.num_values === num_rows;
      check(isSound && hasAllRows, `column ${path[0]} has the wrong number of rows`);
    }
  }
  // A few writers leave the total at zero.
  const numRows = metadata.row_groups.reduce((sum, group) => sum + group.num_rows, 0n);
  check(!metadata.num_rows || metadata.num_rows === numRows, "its row groups do not add up to its number of rows");
  return { ...metadata, columns, optionalFields };
}
