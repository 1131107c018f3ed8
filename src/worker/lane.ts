// A lane does a task's chunks one after another, in this thread or in one of its own.
import type { Chunk, RowBlock } from "../core/datasets/dataset";
import { readChunk } from "../core/datasets/read-chunk";
import { type Failure, fromFailure } from "./failure";
import { loadModule } from "./modules";
import { startThread } from "./threads";

/** The `start` export of `NAME.task.ts`. It is called once in each thread; `finish` gives what the thread gathered. */
export type ChunkTask<Setup, Result, Final = never> = (setup: Setup) => Promise<{
  chunk(block: RowBlock): Result | Promise<Result>;
  finish?(): Final;
}>;

export interface ChunkDone<Result> {
  result: Result;
  numRows: number;
  numLines: number;
}

export interface Lane<Result, Final> {
  run(chunk: Chunk): Promise<ChunkDone<Result>>;
  finish(): Promise<Final | undefined>;
}

export async function startLane<Result, Final>(task: string, setup: unknown): Promise<Lane<Result, Final>> {
  const { start } = await loadModule<{ start: ChunkTask<unknown, Result, Final> }>(task, "task");
  const worker = await start(setup);
  return {
    async run(chunk) {
      const block = await readChunk(chunk);
      return { result: await worker.chunk(block), numRows: block.numRows, numLines: block.numLines };
    },
    finish: async () => worker.finish?.(),
  };
}

export type LaneRequest =
  { type: "start"; task: string; setup: unknown } | { type: "run"; chunk: Chunk } | { type: "finish" };
export type LaneReply = { type: "value"; value: unknown } | Failure;

export class ThreadLane<Result, Final> implements Lane<Result, Final> {
  /** Whether the thread has been given a chunk, and so has anything to finish. */
  used = false;
  private readonly thread = startThread();
  private readonly waiting: { resolve(value: unknown): void; reject(error: unknown): void }[] = [];
  private started = false;
  private error: unknown;

  constructor(task: string, setup: unknown) {
    this.thread.on("message", (reply: LaneReply) => {
      const waiter = this.waiting.shift();
      if (reply.type === "value") waiter?.resolve(reply.value);
      else waiter?.reject(fromFailure(reply));
    });
    const fail = (error: unknown): void => {
      this.error = error;
      for (const waiter of this.waiting.splice(0)) waiter.reject(error);
    };
    this.thread.on("error", fail);
    this.ask({ type: "start", task, setup }).then(() => {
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

  private ask<Value>(request: LaneRequest): Promise<Value> {
    if (this.error) return Promise.reject(this.error);
    this.thread.postMessage(request);
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }
}
