import { CancelledError } from "../contracts/errors";
import type { Job, JobInput, JobResult } from "../contracts/job";
import { execute, type RunOptions } from "./execute";
import { JobProcess } from "./process";

/** One process that stays for many short jobs, so that tokenizers stay loaded. It starts again when it has died. */
export class WarmProcess {
  private child?: JobProcess;
  private queue: Promise<unknown> = Promise.resolve();
  private disposed = false;

  /** Jobs run in the order of the calls. One that is cancelled while it waits never starts. Another `cwd` takes a new process. */
  run<J extends Job>(job: J, options: JobInput<J>, run: RunOptions & { cwd?: string } = {}): Promise<JobResult<J>> {
    const result = this.queue.then(async () => {
      if (this.disposed) throw new CancelledError();
      if (run.cwd !== undefined && run.cwd !== this.child?.cwd) {
        void this.child?.kill();
        this.child = undefined;
      }
      if (!this.child?.alive) this.child = new JobProcess({ cwd: run.cwd, isWarm: true });
      try {
        return await execute(this.child, job, options, run);
      } catch (error) {
        throw this.disposed ? new CancelledError() : error;
      }
    });
    this.queue = result.catch(() => {});
    return result;
  }

  dispose(): void {
    this.disposed = true;
    void this.child?.kill();
  }
}
