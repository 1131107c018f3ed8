// Work on chunks that any thread can do.
import type { Chunk, RowBlock } from "../core/datasets/dataset";
import { readChunk } from "../core/datasets/read-chunk";

export interface Task<Setup, Result, Final = never> {
  /** The job whose file imports this task. A thread loads that file to find it. */
  job: string;
  /** What is being done, for people: "Counting words". It also tells the tasks of one job apart. */
  phase: string;
  /** Called once in each thread, with a clone of `setup`. `finish` gives what the thread has gathered. */
  start(setup: Setup): Promise<{ chunk(block: RowBlock, chunk: Chunk): Result | Promise<Result>; finish?(): Final }>;
}

export type TaskName = Pick<Task<unknown, unknown>, "job" | "phase">;

const defined: Task<unknown, unknown, unknown>[] = [];

export function defineTask<Setup, Result, Final = never>(task: Task<Setup, Result, Final>): Task<Setup, Result, Final> {
  defined.push(task);
  return task;
}

export function findTask({ job, phase }: TaskName): Task<unknown, unknown, unknown> {
  const task = defined.find((candidate) => candidate.job === job && candidate.phase === phase);
  if (!task) throw new Error(`The file of the job "${job}" does not import the task "${phase}".`);
  return task;
}

export interface ChunkDone<Result> {
  result: Result;
  numRows: number;
  numLines: number;
}

/** Does a task's chunks one after another, in this thread or in one of its own. */
export interface TaskRunner<Result, Final> {
  run(chunk: Chunk): Promise<ChunkDone<Result>>;
  finish(): Promise<Final | undefined>;
}

export async function startTask<Setup, Result, Final>(
  task: Task<Setup, Result, Final>,
  setup: Setup,
): Promise<TaskRunner<Result, Final>> {
  const started = await task.start(setup);
  return {
    async run(chunk) {
      const block = await readChunk(chunk);
      return { result: await started.chunk(block, chunk), numRows: block.numRows, numLines: block.numLines };
    },
    finish: async () => started.finish?.(),
  };
}
