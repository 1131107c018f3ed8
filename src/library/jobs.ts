import type { Job, JobInput, JobResult, Progress } from "../contracts/job";
import type { Problem } from "../contracts/problem";
import { runJob } from "../runner/run";

export interface CallOptions {
  /** Cancels the job, which then rejects with `CancelledError` and leaves no output. */
  signal?: AbortSignal;
  /** Relative paths start here. */
  cwd?: string;
  onProgress?(progress: Progress): void;
  onWarning?(problem: Problem): void;
}

/** The job runs in a child process. Bad input rejects with `InputError`. */
export type JobFunction<J extends Job> = (options: JobInput<J>, call?: CallOptions) => Promise<JobResult<J>>;

/** `onLine` gets what the command prints for each row or batch. The job waits for a promise that it returns. */
export type LineFunction<J extends Job, Line> = (
  options: JobInput<J>,
  onLine: (line: Line) => unknown,
  call?: CallOptions,
) => Promise<JobResult<J>>;

export function jobFunction<J extends Job>(job: J): JobFunction<J> {
  return (options, call) => runJob(job, options, call);
}

export function lineFunction<J extends Job, Line>(
  job: J & Job<string, J["options"], unknown, Line>,
): LineFunction<J, Line> {
  return (options, onLine, call) =>
    runJob<J>(job, options, {
      ...call,
      async onLines(lines) {
        for (const line of lines.split("\n")) if (line) await onLine(JSON.parse(line));
      },
    });
}
