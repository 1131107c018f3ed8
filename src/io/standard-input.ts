import { createReadStream, fstatSync } from "node:fs";
import { Socket } from "node:net";

/** The process's standard input. In a worker thread `process.stdin` is not that, but always empty. */
export async function* standardInput(): AsyncIterable<Uint8Array> {
  const stats = fstatSync(0);
  // A pipe may be non-blocking, and a plain read of one fails whenever the writer is slow.
  const isPipe = stats.isFIFO() || stats.isSocket();
  yield* isPipe ? new Socket({ fd: 0, readable: true, writable: false }) : createReadStream("", { fd: 0 });
}
