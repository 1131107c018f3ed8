// The pool's threads, as the thread that feeds them sees them.
import { statSync } from "node:fs";
import { Worker } from "node:worker_threads";
import type { Chunk } from "../core/datasets/dataset";
import { type Failure, fromFailure } from "./failure";
import { defaultWorkers } from "./machine";
import type { ChunkDone, TaskName, TaskRunner } from "./task";

/** A thread takes about as long to start as this much data takes to do. */
export const BYTES_PER_THREAD = 6e6;

let spare: Worker | undefined;

function takeThread(): Worker {
  const thread = spare ?? new Worker(new URL("task.thread.mjs", import.meta.url));
  spare = undefined;
  return thread;
}

/** Before a dataset is open. A folder, a glob or a remote dataset is taken to be large. */
function mayBeLarge(data: string): boolean {
  try {
    const stats = statSync(data);
    return stats.isDirectory() || stats.size >= BYTES_PER_THREAD;
  } catch {
    return data !== "-";
  }
}

/** Starts the first thread while the job's code and model still load, if there may be data enough for it. */
export function startSpareThread(datasets: string[], workers?: number): void {
  if (datasets.some(mayBeLarge) && (workers ?? defaultWorkers()) > 1) spare = takeThread();
}

export function endSpareThread(): void {
  void spare?.terminate();
  spare = undefined;
}

export type ThreadRequest =
  { type: "start"; task: TaskName; setup: unknown } | { type: "run"; chunk: Chunk } | { type: "finish" };
export type ThreadReply = { type: "value"; value: unknown } | Failure;

export class TaskThread<Result, Final> implements TaskRunner<Result, Final> {
  /** Whether the thread has been given a chunk, and so has anything to finish. */
  used = false;
  private readonly thread = takeThread();
  private readonly waiting: { resolve(value: unknown): void; reject(error: unknown): void }[] = [];
  private started = false;
  private error: unknown;

  constructor({ job, phase }: TaskName, setup: unknown) {
    this.thread.on("message", (reply: ThreadReply) => {
      const waiter = this.waiting.shift();
      if (reply.type === "value") waiter?.resolve(reply.value);
      else waiter?.reject(fromFailure(reply));
    });
    const fail = (error: unknown): void => {
      this.error = error;
      for (const waiter of this.waiting.splice(0)) waiter.reject(error);
    };
    this.thread.on("error", fail);
    this.ask({ type: "start", task: { job, phase }, setup }).then(() => {
      this.started = true;
    }, fail);
  }

  /** How many chunks wait here. A thread that is still starting takes none. */
  get backlog(): number {
    if (this.error) throw this.error;
    return this.started ? this.waiting.length : Infinity;
  }

  run(chunk: Chunk): Promise<ChunkDone<Result>> {
    this.used = true;
    return this.ask({ type: "run", chunk });
  }

  finish(): Promise<Final | undefined> {
    return this.ask({ type: "finish" });
  }

  async stop(): Promise<void> {
    await this.thread.terminate();
  }

  private ask<Value>(request: ThreadRequest): Promise<Value> {
    if (this.error) return Promise.reject(this.error);
    this.thread.postMessage(request);
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }
}
