import createDecoder from "unbzip2-stream";
import { asBuffer } from "./bytes";

type Pieces = AsyncIterable<Uint8Array>;

/** The decoder gives all output of a write at once, so it gets little at a time. */
const STEP_IN_BYTES = 32 << 10;

export async function* bunzip2(pieces: Pieces, damaged: (error: unknown) => Error): Pieces {
  const output: Uint8Array[] = [];
  let failure: unknown;
  const decoder = createDecoder()
    .on("data", (block: Uint8Array) => output.push(block))
    .on("error", (error: unknown) => {
      failure ??= error;
    });
  for await (const piece of pieces) {
    for (let at = 0; at < piece.length; at += STEP_IN_BYTES) {
      decoder.write(asBuffer(piece).subarray(at, at + STEP_IN_BYTES));
      if (failure) throw damaged(new Error("its data or checksum is wrong"));
      yield* output.splice(0);
    }
  }
  decoder.end();
  // Its errors are the same for a wrong byte and for a missing one.
  if (failure) throw damaged(new Error("it is cut off, or its data or checksum is wrong"));
  yield* output;
}
