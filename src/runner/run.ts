import type { Job, JobInput, JobResult } from "../contracts/job";
import { execute, type RunOptions } from "./execute";
import { JobProcess, type ProcessOptions } from "./process";

export type { RunOptions };

/** Runs a job in a process of its own. Rejects with `InputError` for bad input and `CancelledError` on a cancel. */
export async function runJob<J extends Job>(
  job: J,
  options: JobInput<J>,
  run: RunOptions & ProcessOptions = {},
): Promise<JobResult<J>> {
  const child = new JobProcess(run);
  try {
    return await execute(child, job, options, run);
  } finally {
    await child.kill();
  }
}
