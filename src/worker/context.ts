import type { Control, Job, JobOptions, JobResult } from "../contracts/job";
import type { Output } from "../contracts/outputs";
import type { Problem } from "../contracts/problem";
import type { JobEnvironment } from "../contracts/process";

/** What a job may ask of the world. */
export interface JobContext extends Control {
  environment: JobEnvironment;
  /**
   * Declares every output of the job, companions included. Call it once, after the inputs are open and before the work.
   * Gives the path to write in place of each, which does not exist yet. A string stands for one file. The parent moves
   * them all into place when the job succeeds, and removes them when it does not.
   */
  declareOutputs(outputs: (string | Output)[], options: { force: boolean; data?: string }): Promise<string[]>;
  /** A new empty folder for temporary files, on the cache's disk. It is removed however the job ends. */
  scratchFolder(): Promise<string>;
  /** Declares files that the job reads, so that no output replaces them and a change during the job fails it. */
  reads(paths: string[]): void;
  /** Sends whole lines to the caller, and waits until the caller has taken them. */
  emit(lines: string): Promise<void>;
  /** Offers the result so far, as often as is convenient. It is made only now and then, and only if the caller shows it. */
  partial?(make: () => unknown): void;
  /** Tells the user something now, outside the result. */
  warn(problem: Problem): void;
}

/** The `run` export of `NAME.job.ts`. In a warm process it is called many times, one call after another. */
export type JobHandler<J extends Job> = (options: JobOptions<J>, context: JobContext) => Promise<JobResult<J>>;
