// The main thread of a job's process. It only passes messages on, so it sees the parent die however busy the job is.
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { Worker } from "node:worker_threads";
import type { FromJob, ToJob } from "../contracts/process";

const coordinator = new Worker(join(__dirname, "coordinator.thread.mjs"));
/** Folders that hold half-written outputs. Once the job has ended they are the parent's, which may be swapping them. */
let unfinished: string[] = [];

process.on("message", (message: ToJob) => {
  if (message.type === "reply") unfinished.push(...message.paths.map((path) => dirname(dirname(path))));
  coordinator.postMessage(message);
});

coordinator.on("message", (message: FromJob) => {
  if (message.type === "done" || message.type === "refused" || message.type === "failed") unfinished = [];
  process.send?.(message, undefined, undefined, () => {});
});

coordinator.on("error", (error) => {
  process.stderr.write(`${error.stack}\n`, () => process.exit(1));
});

// Ctrl+C reaches the whole process group, and the parent decides what follows.
process.on("SIGINT", () => {});

function abandon(): void {
  try {
    for (const folder of unfinished) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  } finally {
    // A plain exit would wait for reads that may never return, such as one of standard input.
    process.kill(process.pid, "SIGKILL");
  }
}
process.on("disconnect", abandon);
if (!process.connected) abandon();
