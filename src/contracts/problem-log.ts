import type { Position, Problem } from "./problem";

/** Where a chunk of a dataset starts. Rows count through the whole dataset, lines through their own file. */
export interface Origin {
  file: string;
  rowsBefore: number;
  linesBefore: number;
}

/** Turns a position that counts from a chunk's start into one that counts from the dataset's. */
export function rebase(at: Position, origin: Origin): Position {
  const rebased = { ...at };
  if (at.line !== undefined) rebased.line = at.line + origin.linesBefore;
  if (at.row !== undefined) rebased.row = at.row + origin.rowsBefore;
  return rebased;
}

/** What a log holds, as plain data that can cross threads or be stored. */
export interface ProblemTally {
  counts: Record<string, number>;
  problems: Problem[];
}

/** Counts every problem, and keeps the first few of each code. */
export class ProblemLog implements ProblemTally {
  readonly counts: Record<string, number> = {};
  readonly problems: Problem[] = [];

  /** A limit of 0 keeps all. */
  constructor(private readonly limitPerCode: number) {}

  add(problem: Problem): void {
    const count = (this.counts[problem.code] ?? 0) + 1;
    this.counts[problem.code] = count;
    if (this.limitPerCode === 0 || count <= this.limitPerCode) this.problems.push(problem);
  }

  /** Adds the tally of a chunk. Chunks must come in order, so that "first" means the same with any number of workers. */
  absorb(tally: ProblemTally, origin: Origin): void {
    const unlisted = { ...tally.counts };
    for (const problem of tally.problems) {
      this.add(problem.at.row === undefined ? problem : { ...problem, at: rebase(problem.at, origin) });
      unlisted[problem.code]--;
    }
    for (const [code, count] of Object.entries(unlisted)) this.counts[code] = (this.counts[code] ?? 0) + count;
  }
}
