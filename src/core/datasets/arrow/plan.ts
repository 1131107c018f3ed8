import { ByteBuffer } from "flatbuffers";
import { type PortableBytes, startsWith } from "../../../io/bytes";
import { RangeReader, type SeekableSource } from "../../../io/range-reader";
import { asDamage, damagedFile, TOOL_STRUCTS } from "../columnar";
import type { FileReader, PlanOptions } from "../file-reader";
import { CHUNK_SIZE_IN_BYTES } from "../limits";
import type { ArrowChunk } from "./read";

const FILE_MAGIC = "ARROW1";
const [SCHEMA, DICTIONARY, RECORD_BATCH] = [1, 2, 3];
const FETCH_IN_BYTES = 16 << 20;

interface Message {
  type: number;
  offset: number;
  length: number;
  metadata: Buffer;
  numRows: number;
}

/** The messages of the stream format, or of the stream that the file format wraps. Bodies are not read. */
async function* messagesOf(source: SeekableSource, reader: RangeReader): AsyncIterable<Message> {
  const cutOff = damagedFile(source.name, "Arrow", "is cut off before its end");
  const isFileFormat = startsWith(await reader.read(0, 8), FILE_MAGIC);
  let offset = isFileFormat ? 8 : 0;
  for (;;) {
    // The format lets a stream end with no mark, but every writer sets one, and without it the count may be short.
    const prefix = await reader.read(offset, 8);
    if (prefix.length < 8) throw cutOff;
    if (prefix.readInt32LE(0) !== -1) throw new Error("a message does not start with its mark");
    const metadataSize = prefix.readUInt32LE(4);
    if (metadataSize === 0) return;
    if (offset + 8 + metadataSize > source.sizeInBytes) throw cutOff;
    const metadata = (await reader.read(offset, 8 + metadataSize)).subarray(8);
    const table = new ByteBuffer(metadata);
    const slot = (at: number, index: number): number | undefined => {
      const distance = table.__offset(at, 4 + 2 * index);
      return distance ? at + distance : undefined;
    };
    const int64 = (at: number | undefined): number => (at === undefined ? 0 : Number(table.readUint64(at)));
    const root = table.readInt32(0);
    const [typeAt, headerAt] = [slot(root, 1), slot(root, 2)];
    if (typeAt === undefined || headerAt === undefined) throw new Error("a message has no header");
    const type = table.readUint8(typeAt);
    const length = 8 + metadataSize + int64(slot(root, 3));
    if (offset + length > source.sizeInBytes) throw cutOff;
    const numRows = type === RECORD_BATCH ? int64(slot(table.__indirect(headerAt), 0)) : 0;
    yield { type, offset, length, metadata, numRows };
    offset += length;
  }
}

export async function openArrow(source: SeekableSource): Promise<FileReader> {
  let hasToolStructs = false;
  try {
    for await (const { metadata } of messagesOf(source, new RangeReader(source, () => 64 << 10))) {
      hasToolStructs = TOOL_STRUCTS.some((name) => metadata.includes(`\0${name}\0`));
      break;
    }
  } catch (error) {
    throw asDamage(error, source.name, "Arrow");
  }
  return {
    format: "arrow",
    warnings: [],
    toolColumns: hasToolStructs ? ["messages", "tools"] : [],
    async *chunks(options) {
      try {
        yield* plan(source, options);
      } catch (error) {
        throw asDamage(error, source.name, "Arrow");
      }
    },
  };
}

async function* plan(source: SeekableSource, { columns, rows, isSample }: PlanOptions): AsyncIterable<ArrowChunk> {
  const { start, end } = rows ?? { start: 0, end: Infinity };
  const reader = new RangeReader(source, (offset) => offset + (isSample ? 64 << 10 : FETCH_IN_BYTES));
  // The schema and the dictionaries so far, which every chunk needs.
  const context: PortableBytes[] = [];
  let messages: PortableBytes[] = [];
  let [rowsBefore, rowsSeen, bytesBefore] = [0, 0, 0];
  const cut = (bytesSeen: number): ArrowChunk => {
    const chunk = {
      kind: "arrow",
      file: source.name,
      sizeInBytes: bytesSeen - bytesBefore,
      rowsBefore,
      columns,
      messages,
    } as const;
    [messages, rowsBefore, bytesBefore] = [[...context], rowsSeen, bytesSeen];
    return chunk;
  };
  for await (const { type, offset, length, numRows } of messagesOf(source, reader)) {
    if (rowsSeen > rowsBefore && (offset - bytesBefore >= CHUNK_SIZE_IN_BYTES / 2 || rowsSeen >= end)) {
      const chunk = cut(offset);
      if (rowsSeen > start) yield chunk;
      if (rowsSeen >= end) return;
    }
    const bytes = await reader.portable(offset, length);
    if (type === SCHEMA || type === DICTIONARY) context.push(bytes);
    messages.push(bytes);
    rowsSeen += numRows;
  }
  // The last chunk comes even when it is not wanted, so that the caller can count on from it.
  yield cut(source.sizeInBytes);
}
