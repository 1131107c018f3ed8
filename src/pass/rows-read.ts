import { createHash } from "node:crypto";
import type { Problem } from "../contracts/problem";
import type { Origin, ProblemTally } from "../contracts/problem-log";
import type { InputFiles, Manifest } from "./manifest";
import { SkippedRows } from "./skipped";

/** Adds up what the chunks of a dataset held. */
export class RowsRead extends SkippedRows {
  numUsed = 0;
  numSkipped = 0;
  private readonly hash = createHash("sha256");

  count(chunk: { tally: ProblemTally; fingerprint?: string }, origin: Origin, used: number, skipped: number): void {
    this.absorb(chunk.tally, origin);
    this.hash.update(chunk.fingerprint ?? "");
    this.numUsed += used;
    this.numSkipped += skipped;
  }

  /** For the job's result. */
  get report(): { num_rows: number; num_skipped: number; problem_counts: Record<string, number>; problems: Problem[] } {
    return {
      num_rows: this.numUsed,
      num_skipped: this.numSkipped,
      problem_counts: this.counts,
      problems: this.problems,
    };
  }

  inputs(files: InputFiles): Manifest["inputs"] {
    const rows_fingerprint = this.hash.copy().digest("hex");
    return { ...files, num_rows: this.numUsed, num_skipped: this.numSkipped, rows_fingerprint };
  }
}
