// Spreads a dataset's chunks over threads, and gives their results back in the dataset's order.
import { setImmediate as letMessagesIn } from "node:timers/promises";
import type { Control } from "../contracts/job";
import type { Origin } from "../contracts/problem-log";
import type { Chunk, ChunkOptions, Dataset } from "../core/datasets/dataset";
import { defaultWorkers } from "./machine";
import { type ChunkDone, startTask, type Task, type TaskRunner } from "./task";
import { BYTES_PER_THREAD, TaskThread } from "./threads";

/** Chunks that may wait at a thread, so that it has work while this thread is busy with a chunk of its own. */
const BACKLOG = 3;
/** Past this many threads, feeding them is work enough for this one. */
const MOST_THREADS_WHILE_WORKING = 8;

export interface ChunkWork<Setup, Result, Final = never> extends ChunkOptions {
  task: Task<Setup, Result, Final>;
  setup: Setup;
  dataset: Dataset;
  workers?: number;
}

export interface ChunkOutcome<Result> {
  result: Result;
  origin: Origin;
  numRows: number;
}

/** A chunk's result before its place in the dataset is known. */
export type LooseOutcome<Result> = ChunkDone<Result> & Pick<Chunk, "file" | "rowsBefore">;

/** `onFinal` gets what each thread's `finish` gives, after the last chunk and in no set order. */
export function mapChunks<Setup, Result, Final = never>(
  work: ChunkWork<Setup, Result, Final>,
  control: Control,
  onFinal?: (final: Final) => void,
): AsyncGenerator<ChunkOutcome<Result>> {
  return withOrigins(spread(work, control, onFinal));
}

export async function* withOrigins<Result>(
  outcomes: AsyncIterable<LooseOutcome<Result>>,
): AsyncGenerator<ChunkOutcome<Result>> {
  let next: Origin = { file: "", rowsBefore: 0, linesBefore: 0 };
  for await (const { result, numRows, numLines, file, rowsBefore = next.rowsBefore } of outcomes) {
    const linesBefore = file === next.file && rowsBefore > 0 ? next.linesBefore : 0;
    next = { file, rowsBefore: rowsBefore + numRows, linesBefore: linesBefore + numLines };
    yield { result, numRows, origin: { file, rowsBefore, linesBefore } };
  }
}

export async function* spread<Setup, Result, Final>(
  { task, setup, dataset, workers = defaultWorkers(), ...chunkOptions }: ChunkWork<Setup, Result, Final>,
  control: Control,
  onFinal?: (final: Final) => void,
): AsyncGenerator<LooseOutcome<Result>> {
  const { phase } = task;
  const total = dataset.sizeInBytes;
  const feedsOnly = workers > MOST_THREADS_WHILE_WORKING;
  const threads: TaskThread<Result, Final>[] = [];
  const startThreads = (wanted: number): void => {
    while (threads.length < Math.min(wanted, feedsOnly ? workers : workers - 1))
      threads.push(new TaskThread(task, setup));
  };
  const queue: { chunk: Chunk; done: Promise<ChunkDone<Result>>; settled: boolean }[] = [];
  let own: TaskRunner<Result, Final> | undefined;
  let numChunks = 0;
  let bytesGiven = 0;
  let bytesDone = 0;

  async function* drain(mayStay: number): AsyncGenerator<LooseOutcome<Result>> {
    while (queue.length > mayStay || queue[0]?.settled) {
      const [{ chunk, done }] = queue.splice(0, 1);
      const outcome = { ...(await done), file: chunk.file, rowsBefore: chunk.rowsBefore };
      control.signal.throwIfAborted();
      bytesDone += chunk.sizeInBytes;
      control.progress({ phase, done: bytesDone, total, unit: "bytes" });
      yield outcome;
    }
  }

  const freeThread = (limit: number): TaskThread<Result, Final> | undefined => {
    const least = Math.min(...threads.map((thread) => thread.backlog));
    return least < limit ? threads.find((thread) => thread.backlog === least) : undefined;
  };

  try {
    control.progress({ phase, done: 0, total, unit: "bytes" });
    if (!chunkOptions.rows) startThreads(Math.floor((total ?? 0) / BYTES_PER_THREAD));
    for await (const chunk of dataset.chunks(chunkOptions)) {
      control.signal.throwIfAborted();
      startThreads(Math.floor(++numChunks / 3));
      bytesGiven += chunk.sizeInBytes;
      // Near the end a long backlog would leave the other threads idle.
      const nearEnd = total !== undefined && total - bytesGiven < 2 * workers * chunk.sizeInBytes;
      const thread = freeThread(feedsOnly ? Infinity : nearEnd ? BACKLOG - 1 : BACKLOG);
      if (!thread) own ??= await startTask(task, setup);
      const entry = { chunk, done: ((thread ?? own) as TaskRunner<Result, Final>).run(chunk), settled: false };
      const settle = (): void => {
        entry.settled = true;
      };
      const settled = entry.done.then(settle, settle);
      queue.push(entry);
      if (!thread) await settled.then(() => letMessagesIn());
      yield* drain((BACKLOG + 1) * (threads.length + 1));
    }
    yield* drain(0);
    if (!onFinal) return;
    for (const runner of [own, ...threads.filter((thread) => thread.used)]) {
      const final = await runner?.finish();
      if (final !== undefined) onFinal(final);
    }
  } finally {
    // Not awaited: the result need not wait while the threads give their memory back.
    for (const thread of threads) void thread.stop();
  }
}
