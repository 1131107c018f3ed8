// One run of a job in a process: progress, deadline, cancel, and the commit of its outputs.
import { once } from "node:events";
import { CancelledError, InputError } from "../contracts/errors";
import type { Job, JobInput, JobResult, Progress } from "../contracts/job";
import { parseOptions } from "../contracts/parse-options";
import type { FromJob, JobEnvironment, ToJob } from "../contracts/process";
import { unusedOptions } from "../contracts/unused-options";
import type { FileStamps } from "../io/file-stamps";
import { type OutputOptions, OutputSet } from "../io/outputs/output-set";
import { readEnvironment } from "./environment";
import type { JobProcess } from "./process";

const CANCEL_GRACE_IN_MS = 2000;

export interface RunOptions extends Pick<OutputOptions, "onWarning" | "replace" | "confirmReplace"> {
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** The result so far, now and then, from a job that has one. */
  onPartial?(result: unknown): void;
  /** Takes whole lines. The job waits for a returned promise. */
  onLines?(lines: string): void | Promise<void>;
  /** On success: each file that the job read or looked for, as it was then. */
  onInputs?(stamps: FileStamps): void;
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
  const ended = new AbortController();
  const { onWarning, replace, confirmReplace } = run;
  for (const warning of unusedOptions(job, options)) onWarning?.(warning);
  const outputs = new OutputSet({
    cwd: child.cwd,
    cacheFolder: environment.cacheFolder,
    onWarning,
    replace,
    // A question that is still open must not hold up a job that has ended.
    confirmReplace:
      confirmReplace &&
      (async (paths) =>
        !ended.signal.aborted && Promise.race([confirmReplace(paths), once(ended.signal, "abort").then(() => false)])),
  });
  const requests: Promise<unknown>[] = [];
  try {
    const outcome = converse(child, run, outputs, requests);
    const pool = poolOf(job, options);
    child.send({ type: "run", job: job.name, options, environment, wantsPartials: Boolean(run.onPartial), pool });
    // Whatever ended a cancelled job, the cancel is the cause.
    const result = await outcome.finally(() => {
      if (run.signal?.aborted) throw new CancelledError();
    });
    // It gives its memory back while the outputs reach the disk.
    if (!child.isWarm) void child.kill();
    await outputs.commit();
    return result as JobResult<J>;
  } catch (error) {
    throw await outputs.explain(error);
  } finally {
    ended.abort();
    await Promise.allSettled(requests);
    await outputs.discard();
  }
}

function poolOf(
  { positional, options: schema }: Job,
  options: Record<string, unknown>,
): (ToJob & { type: "run" })["pool"] {
  if (!positional || !schema.shape.workers) return undefined;
  return { inputs: [options[positional] ?? []].flat() as string[], workers: options.workers as number | undefined };
}

/** Answers the job's messages. When this settles, the job has ended or its process is gone, so nothing writes. */
function converse(
  child: JobProcess,
  run: RunOptions,
  outputs: OutputSet,
  requests: Promise<unknown>[],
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
        case "partial":
          return run.onPartial?.(message.result);
        case "warning":
          return run.onWarning?.(message.problem);
        case "lines":
          await run.onLines?.(message.lines);
          return child.send({ type: "reply", id: message.id, paths: [] });
        case "outputs":
        case "scratch": {
          const paths =
            message.type === "outputs"
              ? outputs.declare(message.declaration)
              : outputs.scratch().then((path) => [path]);
          requests.push(paths);
          return child.send({ type: "reply", id: message.id, paths: await paths });
        }
        case "done":
          run.onInputs?.(message.inputs);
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
