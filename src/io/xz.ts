import { ReadableStream as NodeStream } from "node:stream/web";
import { XzReadableStream } from "xz-decompress";
import { InputError, messageOf } from "../contracts/errors";

type Pieces = AsyncIterable<Uint8Array>;

// The library lets one stream be open at a time, so a reader that pauses would block all others. Each has its own state.
Object.assign(XzReadableStream, { _contextMutex: { acquire() {}, release() {} } });

/** The decoder's codes for a kind of checksum, a size of dictionary and a filter that it lacks. */
const UNSUPPORTED = ["2", "3", "4", "6"];
const NO_MORE_INPUT = "8";

export async function* unxz(pieces: Pieces, damaged: (error: unknown) => Error, file: string): Pieces {
  // The decoder takes an empty piece for the end.
  async function* filled(): Pieces {
    for await (const piece of pieces) if (piece.length > 0) yield piece;
  }
  try {
    yield* new XzReadableStream(NodeStream.from(filled()) as ReadableStream) as unknown as Pieces;
  } catch (error) {
    const code = /^get_next_output .* (\d+)$/.exec(messageOf(error))?.[1];
    if (code === undefined) throw error;
    if (!UNSUPPORTED.includes(code))
      throw damaged(new Error(code === NO_MORE_INPUT ? "unexpected end" : "its data or checksum is wrong"));
    throw new InputError({
      code: "binary-file",
      message: "The xz archive has a filter, a checksum or a dictionary over 64 MB that cannot be read here.",
      fix: "Unpack it first, or pipe it in: xz -dc FILE.",
      at: { file },
    });
  }
}
