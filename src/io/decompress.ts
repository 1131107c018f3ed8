import { InputError, messageOf } from "../contracts/errors";
import { startsWith } from "./bytes";

export type Compression = "gzip" | "zstd" | "xz" | "bzip2";
type Pieces = AsyncIterable<Uint8Array>;

export function compressionOf(head: Uint8Array): Compression | undefined {
  if (startsWith(head, "\x1f\x8b")) return "gzip";
  // pzstd starts with a frame that decoders skip.
  if (startsWith(head, "\x28\xb5\x2f\xfd") || (head[0] >> 4 === 5 && startsWith(head, "\x2a\x4d\x18", 1)))
    return "zstd";
  if (startsWith(head, "\xfd7zXZ\0")) return "xz";
  if (startsWith(head, "BZh") && (startsWith(head, "1AY&SY", 4) || startsWith(head, "\x17rE8P\x90", 4))) return "bzip2";
  return undefined;
}

/** An archive that is cut off or damaged throws, so that it never passes for a shorter one. */
export async function* decompress(pieces: Pieces, compression: Compression, file: string): Pieces {
  const damaged = (error: unknown): InputError =>
    new InputError({
      code: "damaged-file",
      message: /unexpected (end|EOF)/.test(messageOf(error))
        ? `The ${compression} archive is cut off before its end.`
        : `The ${compression} archive is damaged: ${messageOf(error)}.`,
      fix: "Download or copy it again.",
      at: { file },
    });
  switch (compression) {
    case "gzip":
      return yield* gunzip(pieces, damaged);
    case "zstd":
      return yield* (await import("./zstd")).unzstd(pieces, damaged, file);
    case "xz":
      return yield* (await import("./xz")).unxz(pieces, damaged, file);
    case "bzip2":
      return yield* (await import("./bzip2")).bunzip2(pieces, damaged);
  }
}

/** A piece is taken only when all output of the one before is used, so progress never depends on timing. */
async function* gunzip(pieces: Pieces, damaged: (error: unknown) => Error): Pieces {
  const decoder = (await import("node:zlib")).createGunzip({ chunkSize: 1 << 20 });
  let wake = (): void => {};
  decoder.on("readable", () => wake()).on("error", () => wake());
  async function* outputOf(feed: (done: () => void) => void): Pieces {
    let isDone = false;
    feed(() => {
      isDone = true;
      wake();
    });
    for (;;) {
      if (decoder.errored) throw damaged(decoder.errored);
      const output = decoder.read();
      if (output) yield output;
      else if (isDone) return;
      else
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
    }
  }
  const ended = new Promise((resolve) => decoder.once("end", resolve));
  try {
    let numFed = 0;
    for await (const piece of pieces) {
      if (decoder.bytesWritten === numFed) yield* outputOf((done) => decoder.write(piece, done));
      // The decoder stops at a zero after an archive. That is padding only if nothing else follows.
      if (piece.subarray(Math.max(decoder.bytesWritten - numFed, 0)).some((byte) => byte !== 0))
        throw damaged(new Error("other bytes follow its end"));
      numFed += piece.length;
    }
    if (decoder.bytesWritten < numFed) return;
    yield* outputOf((done) => {
      decoder.end();
      void ended.then(done);
    });
  } finally {
    decoder.destroy();
  }
}
