// One call of a tool: a job in a process of its own, and its outcome as a reply.
import type { CallToolResult } from "@modelcontextprotocol/server";
import type { z } from "zod";
import { CancelledError, InputError } from "../contracts/errors";
import type { Job, JobInput } from "../contracts/job";
import { parseOptions } from "../contracts/parse-options";
import { ProblemLog } from "../contracts/problem-log";
import { type RunOptions, runJob } from "../runner/run";
import { replyOf } from "./reply";

/** A job that prints lines is stopped once it has printed this much. */
const LINES_IN_CHARACTERS = 6000;
const WARNINGS_OF_EACH_CODE = 3;

export async function callJob(
  job: Job,
  offered: z.ZodObject,
  input: unknown,
  { signal, onProgress }: Required<Pick<RunOptions, "signal">> & Pick<RunOptions, "onProgress">,
): Promise<CallToolResult> {
  const hasEnough = new AbortController();
  const log = new ProblemLog(WARNINGS_OF_EACH_CODE);
  const lines: unknown[] = [];
  let numCharacters = 0;
  const onLines = (text: string): void => {
    for (const line of text.split("\n").filter(Boolean)) {
      numCharacters += line.length;
      if (lines.length > 0 && numCharacters > LINES_IN_CHARACTERS) hasEnough.abort();
      else lines.push(JSON.parse(line));
    }
  };
  const alongside = (): object => ({
    ...(lines.length > 0 && { lines }),
    ...(log.problems.length > 0 && { warnings: log.problems }),
  });
  try {
    for (const options of [offered, job.options]) parseOptions({ ...job, options }, input ?? {}, { byFlag: false });
    const result = await runJob(job, (input ?? {}) as JobInput<Job>, {
      signal: AbortSignal.any([signal, hasEnough.signal]),
      onProgress,
      onLines,
      onWarning: (problem) => log.add(problem),
    });
    return replyOf({ ...(result as object), ...alongside() }, howToGetMore(job));
  } catch (error) {
    if (error instanceof InputError) return replyOf({ problem: error.problem, ...alongside() }, "", { isError: true });
    if (!(error instanceof CancelledError && hasEnough.signal.aborted)) throw error;
    return replyOf({ ...alongside(), stopped_early: true }, howToGetMore(job), { isPartial: true });
  }
}

function howToGetMore({ name, options: { shape } }: Job): string {
  const ways = [
    "row" in shape && "call again with row for one row",
    "ignore" in shape && "call again with ignore to see other codes",
    name === "stats" && "call again with out to write the whole report",
    `run "tokenloom ${name} --json" in a terminal`,
  ];
  return `This is not all of the result. For more, ${ways.filter(Boolean).join(", or ")}.`;
}
