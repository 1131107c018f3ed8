// Formats with one row a line. A chunk holds the lines that start in its stretch of the text, so a plain file is
// planned without reading it, a stream is cut at the same places, and an append leaves earlier chunks as they were.
import { isUtf8 } from "node:buffer";
import { formatNumber } from "../../../contracts/wording";
import { asBuffer, ByteQueue, startsWith } from "../../../io/bytes";
import { UTF8_BOM } from "../../../io/encoding";
import { readFileRange } from "../../../io/local";
import type { Chunk, Row, RowBlock } from "../dataset";
import type { PlanOptions } from "../file-reader";
import { CHUNK_SIZE_IN_BYTES, MAX_ROW_SIZE_IN_BYTES, rowTooLarge } from "../limits";
import { decodeRow, jsonRow } from "./rows";
import { CARRIAGE_RETURN, HEAD_SIZE_IN_BYTES, LINE_FEED, SPACE, TAB, type TextFile } from "./text-file";

interface Stretch {
  path: string;
  fileSizeInBytes: number;
  start: number;
  end: number;
}

export interface LinesChunk extends Chunk {
  kind: "jsonl" | "text";
  lines: Uint8Array | Stretch;
  isFirst: boolean;
}

/** Read past a stretch's end at once, so that its last line seldom needs a second read. */
const SLACK_IN_BYTES = 64 << 10;

export async function* planLines(
  text: TextFile,
  kind: LinesChunk["kind"],
  { isSample }: PlanOptions,
): AsyncIterable<LinesChunk> {
  const file = text.name;
  const step = isSample ? HEAD_SIZE_IN_BYTES * (text.plain ? 4 : 1) : CHUNK_SIZE_IN_BYTES;
  if (text.plain) {
    const { path, sizeInBytes: fileSizeInBytes } = text.plain;
    for (let start = 0; start < fileSizeInBytes; start += step) {
      const end = Math.min(start + step, fileSizeInBytes);
      yield {
        kind,
        file,
        sizeInBytes: end - start,
        lines: { path, fileSizeInBytes, start, end },
        isFirst: start === 0,
      };
    }
    return;
  }
  const { pieces, takeProgress } = text.open(isSample);
  const queue = new ByteQueue();
  let start = 0;
  const cut = (length: number): LinesChunk => {
    const isFirst = start === 0;
    start += length;
    return { kind, file, sizeInBytes: takeProgress(), lines: queue.take(length), isFirst };
  };
  for await (const piece of pieces) {
    queue.push(piece);
    const pieceStart = start + queue.length - piece.length;
    for (;;) {
      const stretchEnd = start - (start % step) + step;
      const lineEnd = asBuffer(piece).indexOf(LINE_FEED, Math.max(stretchEnd - 1 - pieceStart, 0));
      if (lineEnd < 0) break;
      yield cut(pieceStart + lineEnd + 1 - start);
    }
    if (queue.length > MAX_ROW_SIZE_IN_BYTES + step) throw lineTooLong(file, start + step);
  }
  if (queue.length > 0) yield cut(queue.length);
}

function lineTooLong(file: string, offsetInBytes: number): Error {
  return rowTooLarge({ file }, `It is the line around byte ${formatNumber(offsetInBytes)}.`);
}

async function readStretch({ path, fileSizeInBytes, start, end }: Stretch, file: string): Promise<Buffer> {
  // The byte before the stretch tells whether a line starts at its first byte.
  const from = Math.max(start - 1, 0);
  for (let slack = SLACK_IN_BYTES; ; slack = Math.min(slack * 8, MAX_ROW_SIZE_IN_BYTES)) {
    const to = Math.min(end + slack, fileSizeInBytes);
    const bytes = await readFileRange(path, from, to - from);
    const first = start === 0 ? 0 : bytes.indexOf(LINE_FEED) + 1;
    if (start > 0 && (first === 0 || from + first >= end)) return Buffer.alloc(0);
    const last = bytes.indexOf(LINE_FEED, end - 1 - from);
    if (last >= 0) return bytes.subarray(first, last + 1);
    if (to === fileSizeInBytes) return bytes.subarray(first);
    if (slack === MAX_ROW_SIZE_IN_BYTES) throw lineTooLong(file, end);
  }
}

export async function readLines({ kind, file, lines: place, isFirst }: LinesChunk): Promise<RowBlock> {
  const bytes = place instanceof Uint8Array ? asBuffer(place) : await readStretch(place, file);
  const spans: [number[], number[], number[]] = [[], [], []];
  let numLines = 0;
  for (let next = 0; next < bytes.length; ) {
    let start = next;
    let end = bytes.indexOf(LINE_FEED, start);
    if (end < 0) end = bytes.length;
    next = end + 1;
    numLines++;
    // Joined JSONL files have a BOM wherever one of them began. In plain text a later one is content.
    if ((kind === "jsonl" || (isFirst && start === 0)) && startsWith(bytes, UTF8_BOM, start)) start += UTF8_BOM.length;
    while (end > start && bytes[end - 1] === CARRIAGE_RETURN) end--;
    let visible = start;
    while (visible < end && (bytes[visible] === SPACE || bytes[visible] === TAB)) visible++;
    if (visible === end) continue;
    spans[0].push(start);
    spans[1].push(end);
    spans[2].push(numLines);
  }
  const [starts, ends, lines] = spans.map((numbers) => new Uint32Array(numbers));
  const isValid = isUtf8(bytes);
  return {
    numRows: starts.length,
    numLines,
    row(index): Row {
      const at = { file, row: index + 1, line: lines[index] };
      const line = bytes.subarray(starts[index], ends[index]);
      if (kind === "text") return decodeRow(line, isValid, at, (text) => ({ at, value: { text } }));
      const row = decodeRow(line, isValid, at, (text) => jsonRow(text, at));
      row.bytes = line;
      return row;
    },
    jsonl: kind === "jsonl" && isValid ? { bytes, starts, ends, lines } : undefined,
  };
}
