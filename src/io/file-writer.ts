import { type FileHandle, open } from "node:fs/promises";
import { unlessUnsupported } from "./system-errors";

const FLUSH_INTERVAL_IN_BYTES = 1 << 22;

/** An output's file. The disk takes it while it grows, so that its commit need not wait for all of it at once. */
export class FileWriter {
  private unflushedInBytes = 0;
  /** Stays if it fails, since the system reports a lost write only once. */
  private flushing?: Promise<void>;

  private constructor(private readonly file: FileHandle) {}

  static async open(path: string, flags: "w" | "wx" = "w"): Promise<FileWriter> {
    return new FileWriter(await open(path, flags));
  }

  async append(data: Uint8Array | string): Promise<void> {
    await this.file.writeFile(data);
    this.flushSoon(data.length);
  }

  /** Gaps that are never written hold zeros. */
  async writeAt(bytes: Uint8Array, offset: number): Promise<void> {
    for (let done = 0; done < bytes.length; ) {
      done += (await this.file.write(bytes, done, bytes.length - done, offset + done)).bytesWritten;
    }
    this.flushSoon(bytes.length);
  }

  resize(sizeInBytes: number): Promise<void> {
    return this.file.truncate(sizeInBytes);
  }

  private flushSoon(writtenInBytes: number): void {
    this.unflushedInBytes += writtenInBytes;
    if (this.unflushedInBytes < FLUSH_INTERVAL_IN_BYTES || this.flushing) return;
    this.unflushedInBytes = 0;
    this.flushing = this.file.datasync().catch(unlessUnsupported);
    this.flushing.then(
      () => (this.flushing = undefined),
      () => {},
    );
  }

  /** It may be called again. */
  async close(): Promise<void> {
    await Promise.all([this.file.close(), this.flushing]);
  }
}

/** Each piece is written before the next is asked for, so pieces may share a buffer. */
export async function writePieces(
  path: string,
  pieces: Iterable<Uint8Array | string> | AsyncIterable<Uint8Array | string>,
): Promise<void> {
  const file = await FileWriter.open(path);
  try {
    for await (const piece of pieces) await file.append(piece);
  } finally {
    await file.close();
  }
}
