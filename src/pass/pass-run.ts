// The rule for rows that cannot be used: skipped and counted, fatal with --strict, and an error when none is left.
import { createHash } from "node:crypto";
import { describeProblem, InputError, setOption } from "../contracts/errors";
import type { DataOptions } from "../contracts/options";
import type { Problem } from "../contracts/problem";
import { ProblemLog } from "../contracts/problem-log";
import { formatCount } from "../contracts/wording";
import type { JobContext } from "../worker/context";
import type { ChunkOutcome } from "../worker/pool";
import type { RowCounts } from "./chunk-rows";

const MAX_WARNINGS = 10;

export interface PassOptions extends Pick<DataOptions, "data" | "maxProblems" | "workers"> {
  strict?: boolean;
  /** The caller goes on, or has its own error, when no row can be used. */
  mayBeEmpty?: boolean;
}

/** What a pass made of a chunk, what became of the chunk's rows, and the index of their source. */
export interface Counted<Result> {
  value: Result;
  rows: RowCounts;
  source: number;
}

/** Gives each chunk's result in order, once, and keeps the account of the rows so far. */
export class PassRun<Result> extends ProblemLog {
  numUsed = 0;
  numSkipped = 0;
  numDropped = 0;
  /** There with a filter. */
  numFiltered?: number;
  columnsNote?: string;
  /** The rows of the source up to the end of the last chunk. */
  numSeen = 0;
  private readonly hash = createHash("sha256");

  constructor(
    private readonly outcomes: AsyncIterable<ChunkOutcome<Counted<Result>>>,
    private readonly options: PassOptions,
  ) {
    super(options.maxProblems);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<ChunkOutcome<Result> & Omit<Counted<Result>, "value">> {
    for await (const { result, origin, numRows } of this.outcomes) {
      const { value, rows, source } = result;
      this.absorb(rows, origin);
      const fatal =
        (rows.counts["bad-filter"] && this.problems.find(({ code }) => code === "bad-filter")) ||
        (this.options.strict && this.firstError());
      if (fatal) throw new InputError(fatal);
      this.numUsed += rows.numUsed;
      this.numSkipped += rows.numSkipped;
      this.numDropped += rows.numDropped;
      if (rows.numFiltered !== undefined) this.numFiltered = (this.numFiltered ?? 0) + rows.numFiltered;
      this.columnsNote ??= rows.columnsNote;
      this.numSeen = origin.rowsBefore + numRows;
      this.hash.update(rows.fingerprint ?? "");
      yield { result: value, origin, numRows, rows, source };
    }
    if (!this.options.mayBeEmpty) this.requireUsable();
  }

  requireUsable(): void {
    if (this.numUsed + this.numDropped > 0) return;
    if (this.numFiltered) {
      const [message, at] = ["No row matches the filter.", { file: this.options.data }];
      throw new InputError({ code: "no-match", message, fix: this.columnsNote, action: setOption("where"), at });
    }
    throw noUsableRow(this.options.data, this.firstError());
  }

  /** For the job's result. */
  get report(): {
    num_rows: number;
    num_skipped: number;
    num_filtered?: number;
    problem_counts: Record<string, number>;
    problems: Problem[];
  } {
    return {
      num_rows: this.numUsed,
      num_skipped: this.numSkipped,
      ...(this.numFiltered !== undefined && { num_filtered: this.numFiltered }),
      problem_counts: this.counts,
      problems: this.problems,
    };
  }

  /** For a manifest. */
  get rowsRead(): { num_rows: number; num_skipped: number; rows_fingerprint: string } {
    return { num_rows: this.numUsed, num_skipped: this.numSkipped, rows_fingerprint: this.hash.copy().digest("hex") };
  }

  /** For a job whose output has no room for problems: the first of them and the count go out as warnings. */
  warn(context: Pick<JobContext, "warn">): void {
    for (const problem of this.problems.slice(0, MAX_WARNINGS)) context.warn(problem);
    if (this.numSkipped === 0) return;
    const message = `Skipped ${formatCount(this.numSkipped, "row")} that cannot be used.`;
    context.warn({ code: "rows-skipped", severity: "warning", message, at: { file: this.options.data } });
  }

  private firstError(): Problem | undefined {
    return this.problems.find(({ severity }) => severity === "error");
  }
}

export function noUsableRow(file: string, firstError?: Problem): InputError {
  const message = firstError
    ? `No row can be used. The first fault: ${describeProblem(firstError)}`
    : "There are no rows.";
  return new InputError({ code: "no-usable-row", message, action: firstError?.action, at: { file } });
}
