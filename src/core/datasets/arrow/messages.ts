// The messages of an Arrow stream or file. Their bodies are not read here.
import { startsWith } from "../../../io/bytes";
import type { RangeReader, SeekableSource } from "../../../io/range-reader";
import { check, damagedFile } from "../columnar";
import { FlatTable } from "./flatbuffer";

const FILE_MAGIC = "ARROW1";
export const [SCHEMA, DICTIONARY, RECORD_BATCH] = [1, 2, 3];
/** The slots of the footer's fields, as in Arrow's File.fbs. */
const FOOTER = { schema: 1, dictionaries: 2, recordBatches: 3 };
const [V4, V5] = [3, 4];

export interface Message {
  type: number;
  header: FlatTable;
  offset: number;
  bodyOffset: number;
  bodySize: number;
  /** Before version 5, a union had a bitmap of nulls. */
  isOld: boolean;
}

export interface Contents {
  schema: FlatTable;
  /** The dictionaries and record batches, each dictionary before the batches that use it. */
  messages(reader: RangeReader): AsyncIterable<Message>;
}

export async function contentsOf(source: SeekableSource, firstReader: RangeReader): Promise<Contents> {
  const { sizeInBytes } = source;
  const requireWhole = (isWhole: boolean): void => {
    if (!isWhole) throw damagedFile(source.name, "Arrow", "is cut off before its end");
  };
  const messageAt = async (reader: RangeReader, offset: number): Promise<Message | undefined> => {
    // The format makes the end mark optional, but every writer sets it, so a stream without it may have lost rows.
    const prefix = await reader.read(offset, 8);
    requireWhole(prefix.length === 8);
    check(prefix.readInt32LE(0) === -1, "a message does not start with its mark");
    const size = prefix.readUInt32LE(4);
    if (size === 0) return undefined;
    const bodyOffset = offset + 8 + size;
    requireWhole(bodyOffset <= sizeInBytes);
    const root = new FlatTable((await reader.read(offset, 8 + size)).subarray(8), 0);
    const version = root.integer(0, 2);
    const type = root.integer(1, 1);
    const header = root.table(2);
    const bodySize = root.integer(3, 8);
    check(header && bodySize >= 0 && (version === V4 || version === V5), "a message has a faulty header");
    requireWhole(bodyOffset + bodySize <= sizeInBytes);
    return { type, header, offset, bodyOffset, bodySize, isOld: version < V5 };
  };

  if (!startsWith(await firstReader.read(0, 8), FILE_MAGIC)) {
    const first = await messageAt(firstReader, 0);
    check(first?.type === SCHEMA && first.bodySize === 0, "it does not start with a schema");
    return {
      schema: first.header,
      async *messages(reader) {
        for (let message = await messageAt(reader, first.bodyOffset); message; ) {
          check(message.type === DICTIONARY || message.type === RECORD_BATCH, "a message has an unknown type");
          yield message;
          message = await messageAt(reader, message.bodyOffset + message.bodySize);
        }
      },
    };
  }

  // Only the footer counts in a file: Polars writes the schema at its start in another form.
  const tail = await firstReader.read(Math.max(sizeInBytes - 10, 0), 10);
  requireWhole(sizeInBytes > 18 && startsWith(tail, FILE_MAGIC, 4));
  const footerSize = tail.readUInt32LE(0);
  check(footerSize <= sizeInBytes - 18, "its footer is larger than the file");
  const footer = new FlatTable(await firstReader.read(sizeInBytes - 10 - footerSize, footerSize), 0);
  const schema = footer.table(FOOTER.schema);
  check(schema, "its footer has no schema");
  return {
    schema,
    async *messages(reader) {
      for (const type of [DICTIONARY, RECORD_BATCH]) {
        const slot = type === DICTIONARY ? FOOTER.dictionaries : FOOTER.recordBatches;
        let end = 8;
        for (const [offset, headerSize] of footer.integers(slot, 3)) {
          const message = offset >= end && offset < sizeInBytes && (await messageAt(reader, offset));
          const isListed = message && message.type === type && message.bodyOffset === offset + (headerSize % 2 ** 32);
          check(isListed, "its footer does not fit its messages");
          yield message;
          end = message.bodyOffset + message.bodySize;
        }
      }
    },
  };
}
