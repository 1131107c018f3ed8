// A job in two halves, so that its chunks can be done here or on many machines and still give the same bytes.
import type { Job, JobOptions, JobResult } from "../contracts/job";
import type { JobContext, JobHandler } from "./context";
import { type ChunkOutcome, type ChunkWork, mapChunks } from "./pool";

/** Gives the results of all chunks in order, and each thread's final one to `onFinal`. Call it once. */
export type ReadResults<Result, Final = never> = (
  onFinal?: (final: Final) => void,
) => AsyncIterable<ChunkOutcome<Result>>;

/** The `sharded` export of a shardable job. Parts store `Plan`, `Result` and `Final`, so those must be plain data. */
export interface ShardedJob<J extends Job, Plan, Setup, Result, Final = never> {
  /** Raise it when `Plan`, `Result` or `Final` change after a release. */
  partVersion: number;
  /** A chunk's result from a part of an earlier version, in today's form. */
  upgrade?(stored: never, numRows: number): Result;
  /** Whether `reduce` can do without `out`. */
  worksWithoutOutput?: boolean;
  /** Opens the inputs. `fingerprint` names what decides the results beside the data and the options: the model. */
  plan(
    options: JobOptions<J>,
    context: JobContext,
  ): Promise<{ plan: Plan; work: ChunkWork<Setup, Result, Final>; fingerprint: string }>;
  /** Joins the results and writes the output. Under `merge` the data is not at hand. */
  reduce(
    plan: Plan,
    read: ReadResults<Result, Final>,
    options: JobOptions<J>,
    context: JobContext,
  ): Promise<JobResult<J>>;
}

export function runWhole<J extends Job, Plan, Setup, Result, Final>(
  sharded: ShardedJob<J, Plan, Setup, Result, Final>,
): JobHandler<J> {
  return async (options, context) => {
    const { plan, work } = await sharded.plan(options, context);
    return sharded.reduce(plan, (onFinal) => mapChunks(work, context, onFinal), options, context);
  };
}
