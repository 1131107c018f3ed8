import type { ByteSource } from "./byte-source";

/** A source whose start can be looked at many times before the one pass that a pipe allows. */
export interface RewindableSource extends ByteSource {
  /** The bytes from the start, for a reader that stops early. */
  peek(): AsyncIterable<Uint8Array>;
}

const FIRST_READ_IN_BYTES = 64 << 10;
const LARGEST_READ_IN_BYTES = 4 << 20;

export function rewindable(source: ByteSource): RewindableSource {
  if ("peek" in source) return source as RewindableSource;
  const { name, path, sizeInBytes } = source;
  const read = source.read?.bind(source);
  let kept: Uint8Array[] = [];
  let rest: AsyncIterator<Uint8Array> | undefined;

  async function* ranges(readRange: NonNullable<ByteSource["read"]>): AsyncIterable<Uint8Array> {
    let length = FIRST_READ_IN_BYTES;
    for (let offset = 0; offset < (sizeInBytes ?? Infinity); length = Math.min(length * 4, LARGEST_READ_IN_BYTES)) {
      const piece = await readRange(offset, Math.min(length, (sizeInBytes ?? Infinity) - offset));
      yield piece;
      if (piece.length < length) return;
      offset += length;
    }
  }

  return {
    name,
    path,
    sizeInBytes,
    read,
    async *peek() {
      // Reading a local file again is cheaper than keeping the start of each of a thousand shards.
      if (path !== undefined && read) return yield* ranges(read);
      rest ??= (read ? ranges(read) : source.stream())[Symbol.asyncIterator]();
      for (let index = 0; ; index++) {
        if (index === kept.length) {
          const next = await rest.next();
          if (next.done) return;
          kept.push(next.value);
        }
        yield kept[index];
      }
    },
    async *stream() {
      const [start, iterator] = [kept, rest];
      [kept, rest] = [[], undefined];
      const isWhole = start.reduce((sum, piece) => sum + piece.length, 0) === sizeInBytes;
      if (!iterator || (read && !isWhole)) return yield* source.stream();
      try {
        yield* start;
        for (let next = await iterator.next(); !next.done; next = await iterator.next()) yield next.value;
      } finally {
        await iterator.return?.();
      }
    },
  };
}
