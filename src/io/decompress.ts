import { InputError, messageOf } from "../contracts/errors";
import { startsWith } from "./bytes";

export type Compression = "gzip" | "zstd";
type Pieces = AsyncIterable<Uint8Array>;

export function compressionOf(head: Uint8Array): Compression | undefined {
  if (startsWith(head, "\x1f\x8b")) return "gzip";
  // pzstd starts with a frame that decoders skip.
  if (startsWith(head, "\x28\xb5\x2f\xfd") || (head[0] >> 4 === 5 && startsWith(head, "\x2a\x4d\x18", 1)))
    return "zstd";
  return undefined;
}

/** An archive that is cut off or damaged throws, so that it never passes for a shorter one. */
export function decompress(pieces: Pieces, compression: Compression, file: string): Pieces {
  const damaged = (error: unknown): InputError =>
    new InputError({
      code: "damaged-archive",
      message: /unexpected (end|EOF)/.test(messageOf(error))
        ? `The ${compression} archive is cut off before its end.`
        : `The ${compression} archive is damaged: ${messageOf(error)}.`,
      fix: "Download or copy it again.",
      at: { file },
    });
  return compression === "gzip" ? gunzip(pieces, damaged) : unzstd(pieces, damaged);
}

async function* gunzip(pieces: Pieces, damaged: (error: unknown) => Error): Pieces {
  const [{ createGunzip }, { pipeline }] = await Promise.all([import("node:zlib"), import("node:stream")]);
  try {
    // A failure on either side reaches the loop through the stream, so the callback has nothing to do.
    yield* pipeline(pieces, createGunzip({ chunkSize: 1 << 20 }), () => {});
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code?.startsWith("Z_") ? damaged(error) : error;
  }
}

/** The decoder gives all output of a slice at once, and a few bytes can stand for a block of 128 KB. */
const ZSTD_SLICE_IN_BYTES = 8 << 10;

async function* unzstd(pieces: Pieces, damaged: (error: unknown) => Error): Pieces {
  const { Decompress } = await import("fzstd");
  const blocks: Uint8Array[] = [];
  const decoder = new Decompress((block) => blocks.push(block));
  const decode = (slice: Uint8Array, isLast: boolean): Uint8Array[] => {
    try {
      decoder.push(slice, isLast);
    } catch (error) {
      throw damaged(error);
    }
    return blocks.splice(0);
  };
  let held: Uint8Array | undefined;
  for await (const piece of pieces) {
    for (let start = 0; start < piece.length; start += ZSTD_SLICE_IN_BYTES) {
      if (held) yield* decode(held, false);
      held = new Uint8Array(piece.subarray(start, start + ZSTD_SLICE_IN_BYTES));
    }
  }
  if (held) yield* decode(held, true);
}
