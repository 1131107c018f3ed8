import type { JobOptions, JobResult } from "../../contracts/job";
import type { PublicJob } from "../../contracts/jobs";

/** How the CLI shows a job's outcome without `--json`. */
export interface Printer<Result, Options> {
  /** Goes to standard output. */
  text?(result: Result, options: Options): string;
  /** Output that another tool's format fixes, for the options that ask for it. It is printed with or without `--json`. */
  fixed?(result: Result, options: Options): string | undefined;
  /** The text form of one line that the job emitted. Without it, the line is printed as it is. */
  line?(line: string): string;
  /** Whether the job found errors, which makes the exit code 1. */
  foundErrors?(result: Result): boolean;
}

export type Printers = { [J in PublicJob as J["name"]]?: Printer<JobResult<J>, JobOptions<J>> };
