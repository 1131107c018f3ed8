// The rule for rows that cannot be used: skipped and counted, fatal with --strict, and an error when none is left.

import { describeProblem, InputError } from "../contracts/errors";
import type { DataOptions } from "../contracts/options";
import type { Problem } from "../contracts/problem";
import { type Origin, ProblemLog, type ProblemTally } from "../contracts/problem-log";
import { formatCount } from "../contracts/wording";
import type { JobContext } from "../worker/context";

const MAX_WARNINGS = 10;

/** A remark on the whole run. */
export function note(code: string, message: string): Problem {
  return { code, severity: "info", message, at: { file: "" } };
}

/** The job's log. A task keeps a `ProblemLog` per chunk, with one problem of severity "error" for each skipped row. */
export class SkippedRows extends ProblemLog {
  constructor(private readonly options: Pick<DataOptions, "data" | "strict" | "maxProblems">) {
    super(options.maxProblems);
  }

  override absorb(tally: ProblemTally, origin: Origin): void {
    super.absorb(tally, origin);
    const first = this.options.strict ? this.problems.find(({ severity }) => severity === "error") : undefined;
    if (first) throw new InputError(first);
  }

  /** For a job whose standard output holds its rows alone: the first problems and the count go out as warnings. */
  warnOf(numSkipped: number, context: JobContext): void {
    for (const problem of this.problems.slice(0, MAX_WARNINGS)) context.warn(problem);
    if (numSkipped > 0)
      context.warn(note("rows-skipped", `Skipped ${formatCount(numSkipped, "row")}, for which no line is printed.`));
  }

  requireUsable(numUsed: number): void {
    if (numUsed > 0) return;
    const first = this.problems.find(({ severity }) => severity === "error");
    throw new InputError({
      code: "no-usable-row",
      message: first ? `No row can be used. The first fault: ${describeProblem(first)}` : "There are no rows.",
      at: { file: this.options.data },
    });
  }
}
