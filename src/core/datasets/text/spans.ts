// Formats whose rows can span lines. Only a pass from the start can tell where a row begins, so the planner finds the
// rows, and the threads that read chunks parse them.
import { asBuffer, ByteQueue, type PortableBytes } from "../../../io/bytes";
import type { Chunk } from "../dataset";
import type { PlanOptions } from "../file-reader";
import { CHUNK_SIZE_IN_BYTES, MAX_ROW_SIZE_IN_BYTES, rowTooLarge } from "../limits";
import { HEAD_SIZE_IN_BYTES, LINE_FEED, type TextFile } from "./text-file";

/** Row `i` is `bytes[starts[i], ends[i])`, and starts on line `lines[i]` of the chunk. */
export interface SpansChunk extends Chunk {
  bytes: PortableBytes;
  starts: Uint32Array;
  ends: Uint32Array;
  lines: Uint32Array;
  numLines: number;
}

/** Indexes are into the piece that is being scanned. */
export interface RowSink {
  startRow(index: number): void;
  endRow(index: number): void;
  lineAt(index: number): number;
  /** The line on which the last row started. */
  rowLine(): number;
}

export interface RowScanner {
  scan(piece: Buffer, from: number): void;
  /** Called at the end of the text, as if with an empty piece. */
  finish(): void;
}

/** The scanner sees the text from `skipInBytes` on. */
export async function* planSpans(
  text: TextFile,
  skipInBytes: number,
  createScanner: (sink: RowSink) => RowScanner,
  { isSample }: PlanOptions,
): AsyncIterable<SpansChunk> {
  const file = text.name;
  const step = isSample ? HEAD_SIZE_IN_BYTES : CHUNK_SIZE_IN_BYTES;
  const { pieces, takeProgress } = text.open(isSample);
  const queue = new ByteQueue();
  const ready: SpansChunk[] = [];
  let [starts, ends, lines]: number[][] = [[], [], []];
  let piece: Buffer = Buffer.alloc(0);
  let [pieceStart, chunkStart, lastEnd, linesBefore] = [0, 0, 0, 0];
  let [line, rowLine, nextFeed] = [1, 1, -1];

  const lineAt = (index: number): number => {
    for (; nextFeed >= 0 && nextFeed < index; line++) nextFeed = piece.indexOf(LINE_FEED, nextFeed + 1);
    return line;
  };
  const cut = (): void => {
    const lengthInBytes = lastEnd - chunkStart;
    const bytes = text.plain
      ? { path: text.plain.path, offsetInBytes: chunkStart, lengthInBytes }
      : queue.take(lengthInBytes);
    const numLines = rowLine - 1 - linesBefore;
    const spans = { starts: new Uint32Array(starts), ends: new Uint32Array(ends), lines: new Uint32Array(lines) };
    ready.push({ file, sizeInBytes: takeProgress(), bytes, numLines, ...spans });
    [starts, ends, lines, chunkStart, linesBefore] = [[], [], [], lastEnd, linesBefore + numLines];
  };
  const scanner = createScanner({
    lineAt,
    rowLine: () => rowLine,
    startRow(index) {
      if (lastEnd - chunkStart >= step) cut();
      rowLine = lineAt(index);
      starts.push(pieceStart + index - chunkStart);
      lines.push(rowLine - linesBefore);
    },
    endRow(index) {
      lastEnd = pieceStart + index;
      ends.push(lastEnd - chunkStart);
    },
  });

  for await (const bytes of pieces) {
    piece = asBuffer(bytes);
    nextFeed = piece.indexOf(LINE_FEED);
    if (!text.plain) queue.push(piece);
    scanner.scan(piece, Math.max(skipInBytes - pieceStart, 0));
    lineAt(piece.length);
    pieceStart += piece.length;
    yield* ready.splice(0);
    if (pieceStart - lastEnd > MAX_ROW_SIZE_IN_BYTES)
      throw rowTooLarge({ file, line: rowLine }, "A quote or a bracket may be left open.");
  }
  scanner.finish();
  cut();
  yield* ready;
}
