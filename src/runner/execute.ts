// One run of a job in a process: progress, deadline, cancel, and the commit of its outputs.
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { CancelledError, InputError } from "../contracts/errors";
import type { Job, JobInput, JobResult, Progress } from "../contracts/job";
import { parseOptions } from "../contracts/parse-options";
import type { Problem } from "../contracts/problem";
import type { FromJob, JobEnvironment } from "../contracts/process";
import { StagedOutput } from "../io/staging";
import { asInputError } from "../io/system-errors";
import { readEnvironment } from "./environment";
import type { JobProcess } from "./process";

const CANCEL_GRACE_IN_MS = 2000;

export interface RunOptions {
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  onWarning?(problem: Problem): void;
  /** Takes whole lines. The job waits for a returned promise. */
  onLines?(lines: string): void | Promise<void>;
  /** The job is killed when it takes longer. */
  deadlineInMs?: number;
  /** By default it is read from this process's variables. The job's process starts up while a promise is pending. */
  environment?: JobEnvironment | Promise<JobEnvironment>;
}

export async function execute<J extends Job>(
  child: JobProcess,
  job: J,
  input: JobInput<J>,
  run: RunOptions,
): Promise<JobResult<J>> {
  const environment = await (run.environment ?? readEnvironment());
  const options = parseOptions(job, input);
  if (run.signal?.aborted) throw new CancelledError();
  const outputs: Promise<StagedOutput>[] = [];
  const claimed = async (): Promise<StagedOutput[]> =>
    (await Promise.allSettled(outputs)).flatMap((claim) => (claim.status === "fulfilled" ? [claim.value] : []));
  try {
    const outcome = converse(child, { ...run, environment }, outputs);
    child.send({ type: "run", job: job.name, options, environment });
    const result = await outcome;
    if (run.signal?.aborted) throw new CancelledError();
    for (const output of await claimed()) await output.verify();
    for (const output of await claimed()) await output.commit();
    return result as JobResult<J>;
  } catch (error) {
    if (run.signal?.aborted) throw new CancelledError();
    throw namingTargets(asInputError(error) ?? error, await claimed());
  } finally {
    for (const output of (await claimed()).reverse()) await output.discard();
  }
}

/** Answers the job's messages. When this settles, the job has ended or its process is gone, so nothing writes. */
function converse(
  child: JobProcess,
  run: Omit<RunOptions, "environment"> & { environment: JobEnvironment },
  outputs: Promise<StagedOutput>[],
): Promise<unknown> {
  const timers: NodeJS.Timeout[] = [];
  let cancel = (): void => {};
  return new Promise<unknown>((succeed, fail) => {
    let reason: unknown;
    const stop = (error: unknown): void => {
      reason ??= error;
      void child.kill();
    };
    const answer = async (message: FromJob): Promise<void> => {
      switch (message.type) {
        case "progress":
          return run.onProgress?.(message.progress);
        case "warning":
          return run.onWarning?.(message.problem);
        case "lines":
          await run.onLines?.(message.lines);
          return child.send({ type: "reply", id: message.id, value: "" });
        case "stage":
        case "scratch": {
          const claim = message.type === "stage" ? claimOutput(child.cwd, message) : claimScratch(run.environment);
          outputs.push(claim);
          return child.send({ type: "reply", id: message.id, value: (await claim).path });
        }
        case "done":
          return succeed(message.result);
        case "refused":
          return fail(new InputError(message.problem));
        case "failed":
          return fail(Object.assign(new Error(message.message), { stack: message.stack }));
      }
    };
    child.onMessage = (message) => {
      if (reason === undefined) answer(message).catch(stop);
    };
    child.onEnd((how) => fail(reason ?? died(how)));
    cancel = () => {
      child.send({ type: "cancel" });
      timers.push(setTimeout(() => stop(new CancelledError()), CANCEL_GRACE_IN_MS));
    };
    run.signal?.addEventListener("abort", cancel);
    const { deadlineInMs } = run;
    if (deadlineInMs) timers.push(setTimeout(() => stop(overdue(deadlineInMs)), deadlineInMs));
  }).finally(() => {
    child.onMessage = undefined;
    run.signal?.removeEventListener("abort", cancel);
    timers.forEach(clearTimeout);
  });
}

async function claimOutput(cwd: string, { target, force, inputs }: FromJob & { type: "stage" }): Promise<StagedOutput> {
  try {
    // The working folder counts as an input, so that `--out . --force` cannot remove it.
    return await StagedOutput.claim(resolve(cwd, target), { force, inputs: [...inputs, cwd] });
  } catch (error) {
    throw asInputError(error, target) ?? error;
  }
}

/** The cache's disk comes first, since the system's temporary folder is often memory. */
function claimScratch({ cacheFolder }: JobEnvironment): Promise<StagedOutput> {
  return StagedOutput.scratch(cacheFolder).catch(() => StagedOutput.scratch(tmpdir()));
}

/** Users know an output by its target, not by its staging path; and a failed write names no path at all. */
function namingTargets(error: unknown, outputs: StagedOutput[]): unknown {
  if (!(error instanceof InputError) || error.problem.code !== "file-system") return error;
  const { file } = error.problem.at;
  const output = outputs.find(({ path }) => !file || file.startsWith(path));
  return output ? new InputError({ ...error.problem, at: { file: output.target } }) : error;
}

function died(how: string): InputError {
  return new InputError({
    code: "job-died",
    message: `The job's process ${how}.`,
    fix: "No output was changed. If memory was short, use fewer workers.",
  });
}

function overdue(deadlineInMs: number): InputError {
  return new InputError({
    code: "deadline",
    message: `The job was stopped after ${deadlineInMs / 1000} s.`,
    fix: "Look for a loop that does not end in the template, or for a slow pattern in the tokenizer.",
  });
}
