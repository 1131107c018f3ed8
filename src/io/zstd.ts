// libzstd as WebAssembly. We call its exports, since the package's own wrapper ignores the errors that they return.
import { ZSTDDecoder } from "zstddec/stream";
import { InputError } from "../contracts/errors";
import { asBuffer } from "./bytes";

type Pieces = AsyncIterable<Uint8Array>;

interface Library {
  memory: WebAssembly.Memory;
  /** Which word of a context holds the largest window that it takes. */
  limitIndex?: number;
  malloc(size: number): number;
  free(pointer: number): void;
  ZSTD_createDCtx(): number;
  ZSTD_freeDCtx(context: number): void;
  ZSTD_decompress(output: number, capacity: number, input: number, size: number): number;
  ZSTD_decompressStream(context: number, output: number, input: number): number;
}

const STEP_IN_BYTES = 128 << 10;
/** The largest that a 32-bit build takes. */
const MAX_WINDOW_IN_BYTES = 1 << 30;
const DEFAULT_MAX_WINDOW_IN_BYTES = (1 << 27) + 1;
const WINDOW_TOO_LARGE = -16;
const ERRORS = new Map([
  [-10, "other bytes stand where a frame should start"],
  [-22, "its checksum does not match"],
  [-32, "it needs a dictionary"],
]);

function windowTooLarge(windowLog: number, file: string): InputError {
  return new InputError({
    code: "binary-file",
    message: `The zstd archive needs a window of ${2 ** (windowLog - 30)} GB, and the limit is 1 GB.`,
    fix: `Unpack it first, or pipe it in: zstd -dc --long=${windowLog} FILE.`,
    at: { file },
  });
}

let compiled: Promise<WebAssembly.Module> | undefined;

/** Each has its own memory, which goes when the instance does. */
async function instantiate(): Promise<Library> {
  compiled ??= new Promise((resolve, reject) => {
    const decoder = new ZSTDDecoder();
    decoder._init = ({ module }) => resolve(module);
    decoder.init().catch(reject);
  });
  const { exports } = await WebAssembly.instantiate(await compiled, { env: { emscripten_notify_memory_growth() {} } });
  return { ...exports } as unknown as Library;
}

function errorOf(code: number): Error {
  return new Error(ERRORS.get(code) ?? "a zstd block cannot be decoded");
}

let shared: Promise<Library> | undefined;

/** Decodes the pages of Parquet and the buffers of Arrow, whose sizes are known. */
export async function zstdBlockDecoder(): Promise<(input: Buffer, sizeInBytes: number) => Buffer> {
  shared ??= instantiate();
  const zstd = await shared;
  return (input, sizeInBytes) => {
    const start = input.length + sizeInBytes < 2 ** 31 && zstd.malloc(input.length + sizeInBytes);
    if (!start) throw new Error("a zstd block is too large");
    try {
      const heap = new Uint8Array(zstd.memory.buffer);
      const output = start + input.length;
      heap.set(input, start);
      const size = zstd.ZSTD_decompress(output, sizeInBytes, start, input.length);
      if (size < 0) throw errorOf(size);
      return asBuffer(heap.slice(output, output + size));
    } finally {
      zstd.free(start);
    }
  };
}

/** Every file's start is decoded several times. An instance that a large window has grown is not kept. */
let idle: Library | undefined;
const MAX_IDLE_IN_BYTES = 64 << 20;

/** `fail` makes the error to throw. Errors of `pieces` pass as they are. */
export async function* unzstd(pieces: Pieces, fail: (error: unknown) => Error, file: string): Pieces {
  const taken = idle;
  idle = undefined;
  const zstd = taken ?? (await instantiate());
  const words = (pointer: number): Uint32Array => new Uint32Array(zstd.memory.buffer, pointer);
  const context = zstd.ZSTD_createDCtx();
  // The build exports no setter for this limit, so the field is found by its default, once for each instance.
  zstd.limitIndex ??= words(context).indexOf(DEFAULT_MAX_WINDOW_IN_BYTES);
  words(context)[zstd.limitIndex] = MAX_WINDOW_IN_BYTES;
  // The two cursors are structs of a pointer, a size and a position.
  const pointers = [STEP_IN_BYTES, STEP_IN_BYTES, 12, 12].map(zstd.malloc);
  const [input, output, inputCursor, outputCursor] = pointers;
  let [pending, windowByte] = [0, 0];
  try {
    for await (const piece of pieces) {
      for (let start = 0; start < piece.length; start += STEP_IN_BYTES) {
        const slice = piece.subarray(start, start + STEP_IN_BYTES);
        new Uint8Array(zstd.memory.buffer).set(slice, input);
        words(inputCursor).set([input, slice.length, 0]);
        for (let used = 0, size = 0; used < slice.length || (size === STEP_IN_BYTES && pending > 0); ) {
          if (pending === 0) windowByte = slice[used + 5];
          words(outputCursor).set([output, STEP_IN_BYTES, 0]);
          pending = zstd.ZSTD_decompressStream(context, outputCursor, inputCursor);
          if (pending === WINDOW_TOO_LARGE) throw windowTooLarge(Math.max(10 + (windowByte >> 3), 31), file);
          if (pending < 0) throw fail(errorOf(pending));
          [used, size] = [words(inputCursor)[2], words(outputCursor)[2]];
          if (size > 0) yield new Uint8Array(zstd.memory.buffer).slice(output, output + size);
        }
      }
    }
  } finally {
    zstd.ZSTD_freeDCtx(context);
    pointers.forEach(zstd.free);
    if (zstd.memory.buffer.byteLength <= MAX_IDLE_IN_BYTES) idle = zstd;
  }
  if (pending > 0) throw fail(new Error("unexpected end"));
}
