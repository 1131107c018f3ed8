/// <reference lib="es2024.arraybuffer" />
import { InputError } from "../contracts/errors";
import type { ByteSource } from "./byte-source";
import { asBuffer, type PortableBytes } from "./bytes";

const MAX_BUFFERED_IN_BYTES = 1 << 30;
/** The headers of small pages and batches then share a read. */
const LOCAL_READ_IN_BYTES = 64 << 10;

export interface SeekableSource {
  name: string;
  path?: string;
  sizeInBytes: number;
  read(offsetInBytes: number, lengthInBytes: number): Promise<Uint8Array>;
}

/** A source with no random access is held in memory. */
export async function seekable(source: ByteSource): Promise<SeekableSource> {
  const { name, path, sizeInBytes } = source;
  if (source.read && sizeInBytes !== undefined) return { name, path, sizeInBytes, read: source.read.bind(source) };
  // It grows in place, so the bytes are never held twice.
  const held = new ArrayBuffer(0, { maxByteLength: MAX_BUFFERED_IN_BYTES });
  for await (const piece of source.stream()) {
    const end = held.byteLength;
    if (end + piece.length > MAX_BUFFERED_IN_BYTES) throw tooLargeToHold(name);
    held.resize(end + piece.length);
    new Uint8Array(held).set(piece, end);
  }
  const bytes = new Uint8Array(held);
  return { name, sizeInBytes: bytes.length, read: async (offset, length) => bytes.slice(offset, offset + length) };
}

function tooLargeToHold(file: string): InputError {
  return new InputError({
    code: "needs-random-access",
    message: "Parquet and Arrow of over 1 GB cannot be read from a pipe, or from a server that sends no ranges.",
    fix: "Save the data to a file first.",
    at: { file },
  });
}

/** Reads forward through a source. Requests to a server are rationed, so there each read fetches ahead. */
export class RangeReader {
  private start = 0;
  private window: Buffer = Buffer.alloc(0);

  /** `fetchEnd` says how far to fetch for a read from `offset` to `end`. */
  constructor(
    private readonly source: SeekableSource,
    private readonly fetchEnd: (offset: number, end: number) => number,
  ) {}

  /** Gives fewer bytes only at the end of the source. */
  async read(offset: number, length: number): Promise<Buffer> {
    const { source } = this;
    const end = Math.min(offset + length, source.sizeInBytes);
    if (end <= offset) return Buffer.alloc(0);
    if (offset < this.start || end > this.start + this.window.length) {
      const kept = this.window.subarray(offset < this.start ? this.window.length : offset - this.start);
      const ahead = source.path ? offset + LOCAL_READ_IN_BYTES : this.fetchEnd(offset, end);
      const to = Math.min(Math.max(end, ahead), source.sizeInBytes);
      const fetched = asBuffer(await source.read(offset + kept.length, to - offset - kept.length));
      this.window = kept.length > 0 ? Buffer.concat([kept, fetched]) : fetched;
      this.start = offset;
    }
    return this.window.subarray(offset - this.start, end - this.start);
  }

  async portable(offsetInBytes: number, lengthInBytes: number): Promise<PortableBytes> {
    const { path } = this.source;
    return path
      ? { path, offsetInBytes, lengthInBytes }
      : new Uint8Array(await this.read(offsetInBytes, lengthInBytes));
  }
}
