// Runs one job and prints its outcome.

import { once } from "node:events";
import type { Job } from "../contracts/job";
import { jobs } from "../contracts/jobs";
import { ASK_PARENT, CANCEL, type ReplaceQuestion } from "../contracts/outputs";
import { parseOptions } from "../contracts/parse-options";
import { type MergeResult, mergeJob, partJob } from "../contracts/parts";
import { execute } from "../runner/execute";
import type { JobProcess } from "../runner/process";
import { describeWithFlags, wordingActions } from "./describe";
import type { CliOptions } from "./flags";
import { printerOf } from "./print/printers";
import { ProgressBar, print, printable, printOrStop } from "./terminal";

/** Gives the exit code, and throws what the job throws. */
export function invoke(job: Job, { json = false, shard, ...options }: CliOptions, child: JobProcess): Promise<number> {
  if (shard === undefined) return runAndPrint(job, options, json, child);
  const { out, force } = options;
  return runAndPrint(partJob, { job: job.name, options: parseOptions(job, options), shard, out, force }, json, child);
}

async function runAndPrint(job: Job, options: CliOptions, json: boolean, child: JobProcess): Promise<number> {
  const bar = new ProgressBar();
  const cancel = new AbortController();
  const abort = (): void => cancel.abort();
  const hear = (message: unknown): unknown => message === CANCEL && abort();
  process.on("SIGINT", abort).on("SIGTERM", abort).on("message", hear);
  const toText = json ? undefined : printerOf(job).line;
  try {
    const result = await execute(child, job, options, {
      signal: cancel.signal,
      onProgress: (progress) => bar.update(progress),
      confirmReplace: process.env[ASK_PARENT] && process.send ? askParent : undefined,
      onWarning(problem) {
        bar.clear();
        console.error(`${problem.severity === "info" ? "note" : "warning"}: ${printable(describeWithFlags(problem))}`);
      },
      onLines(lines) {
        if (process.stdout.isTTY) bar.clear();
        return (job.emitsLines ? printOrStop : print)(
          toText ? printable(lines.replace(/[^\n]+/g, (line) => toText(line))) : lines,
        );
      },
    }).finally(() => bar.clear());
    if (job !== mergeJob) return await show(job, result, parseOptions(job, options), json);
    const merged = result as MergeResult;
    return await show(jobs.find(({ name }) => name === merged.job) ?? job, merged.result, merged.options, json);
  } finally {
    process.off("SIGINT", abort).off("SIGTERM", abort).off("message", hear);
  }
}

/** A recipe that the editor runs gets the editor's dialog. */
async function askParent(replace: string[]): Promise<boolean> {
  const answer = once(process, "message");
  // A question that stays open must not keep a cancelled command alive.
  process.channel?.unref();
  process.send?.({ replace } satisfies ReplaceQuestion);
  return (await answer)[0] === true;
}

async function show(job: Job, result: unknown, options: unknown, json: boolean): Promise<number> {
  const printer = printerOf(job);
  // With --out the lines went to a file, and the result is all there is to print.
  const printedLines = job.emitsLines && (options as CliOptions).out === undefined;
  const asJson = (): string | undefined => (printedLines ? undefined : JSON.stringify(result, wordingActions));
  const text =
    printer.fixed?.(result, options) ?? (json ? asJson() : printer.text && printable(printer.text(result, options)));
  if (text) await print(text.endsWith("\n") ? text : `${text}\n`);
  return printer.foundErrors?.(result) ? 1 : 0;
}
