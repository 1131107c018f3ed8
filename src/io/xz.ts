import { XzReadableStream } from "xz-decompress";
import { InputError, messageOf } from "../contracts/errors";
import { asBuffer } from "./bytes";

type Pieces = AsyncIterable<Uint8Array>;

// The library lets one stream be open at a time, so a reader that pauses would block all others. Each has its own state.
Object.assign(XzReadableStream, { _contextMutex: { acquire() {}, release() {} } });

const LAST_BYTE = "Z".charCodeAt(0);
/** Its codes for a kind of checksum, a size of dictionary and a filter that it lacks. */
const UNSUPPORTED = /code [2346]$/;

/** The library stops after one archive, and says not where. An archive ends in "YZ", so no piece goes on past those. */
async function* cutAfterEnds(pieces: Pieces): AsyncGenerator<Uint8Array> {
  for await (const piece of pieces) {
    for (let rest = asBuffer(piece); rest.length > 0; ) {
      const end = rest.indexOf("YZ");
      const length = rest[0] === LAST_BYTE ? 1 : end < 0 ? rest.length : end + 2;
      yield rest.subarray(0, length);
      rest = rest.subarray(length);
    }
  }
}

export async function* unxz(pieces: Pieces, damaged: (error: unknown) => Error, file: string): Pieces {
  const input = cutAfterEnds(pieces);
  try {
    for await (const piece of input) {
      // Zeros may stand between archives.
      const start = piece.findIndex(Boolean);
      if (start < 0) continue;
      const archive = new ReadableStream<Uint8Array>(
        {
          start: (controller) => controller.enqueue(piece.subarray(start)),
          async pull(controller) {
            const next = await input.next();
            if (next.done) throw damaged(new Error("unexpected end"));
            controller.enqueue(next.value);
          },
        },
        { highWaterMark: 0 },
      );
      yield* new XzReadableStream(archive) as unknown as Pieces;
    }
  } catch (error) {
    if (!/^get_next_output/.test(messageOf(error))) throw error;
    if (!UNSUPPORTED.test(messageOf(error))) throw damaged(new Error("its data or checksum is wrong"));
    throw new InputError({
      code: "binary-file",
      message: "The xz archive has a filter, a checksum or a dictionary over 64 MB that cannot be read here.",
      fix: "Unpack it first, or pipe it in: xz -dc FILE.",
      at: { file },
    });
  }
}
