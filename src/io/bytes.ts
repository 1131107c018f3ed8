import { InputError } from "../contracts/errors";
import { readFileRange } from "./local";

/** Bytes that can cross threads: themselves, or their place in a local file, which saves a copy. */
export type PortableBytes = Uint8Array | { path: string; offsetInBytes: number; lengthInBytes: number };

export async function loadBytes(bytes: PortableBytes): Promise<Buffer> {
  if (bytes instanceof Uint8Array) return asBuffer(bytes);
  const loaded = await readFileRange(bytes.path, bytes.offsetInBytes, bytes.lengthInBytes);
  if (loaded.length === bytes.lengthInBytes) return loaded;
  throw new InputError({
    code: "input-changed",
    message: "The file became shorter while it was being read.",
    fix: "Run the job again when nothing writes to it.",
    at: { file: bytes.path },
  });
}

/** Bytes between two ranges of a file cost less than another read, up to this many. */
const GAP_IN_BYTES = 32 << 10;

/** Loads parts of one file, with one read for those that lie close together. Gives the way to look each up. */
export async function loadAll(parts: PortableBytes[]): Promise<(part: PortableBytes) => Buffer> {
  const ranges = parts.flatMap((part) => (part instanceof Uint8Array ? [] : part));
  ranges.sort((a, b) => a.offsetInBytes - b.offsetInBytes);
  const loaded = new Map<PortableBytes, Buffer>();
  for (let first = 0, next = 0; first < ranges.length; first = next) {
    const { path, offsetInBytes: start } = ranges[first];
    let end = start;
    for (; next < ranges.length && ranges[next].offsetInBytes <= end + GAP_IN_BYTES; next++)
      end = Math.max(end, ranges[next].offsetInBytes + ranges[next].lengthInBytes);
    const bytes = await loadBytes({ path, offsetInBytes: start, lengthInBytes: end - start });
    for (const range of ranges.slice(first, next))
      loaded.set(range, bytes.subarray(range.offsetInBytes - start, range.offsetInBytes - start + range.lengthInBytes));
  }
  return (part) => loaded.get(part) ?? asBuffer(part as Uint8Array);
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

export function startsWith(bytes: Uint8Array, latin1: string, offset = 0): boolean {
  for (let index = 0; index < latin1.length; index++)
    if (bytes[offset + index] !== latin1.charCodeAt(index)) return false;
  return true;
}

/** The pieces of a stream that have come and are not used yet. */
export class ByteQueue {
  private pieces: Uint8Array[] = [];
  length = 0;

  push(piece: Uint8Array): void {
    this.pieces.push(piece);
    this.length += piece.length;
  }

  /** The bytes get a buffer of their own, because a message to a thread copies a view's whole buffer. */
  take(length: number): Buffer {
    const taken = Buffer.allocUnsafeSlow(length);
    this.drop(length, taken);
    return taken;
  }

  drop(length: number, into?: Uint8Array): void {
    let numUsed = 0;
    for (let done = 0; done < length; ) {
      const piece = this.pieces[numUsed];
      const part = piece.subarray(0, length - done);
      into?.set(part, done);
      done += part.length;
      if (part.length < piece.length) this.pieces[numUsed] = piece.subarray(part.length);
      else numUsed++;
    }
    this.pieces.splice(0, numUsed);
    this.length -= length;
  }
}

/** The first `length` bytes of a stream, or all that it has. */
export async function headOf(stream: AsyncIterable<Uint8Array>, length: number): Promise<Buffer> {
  const queue = new ByteQueue();
  for await (const piece of stream) {
    queue.push(piece);
    if (queue.length >= length) break;
  }
  return queue.take(Math.min(length, queue.length));
}
