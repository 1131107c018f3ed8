import { existsSync } from "node:fs";
import type { JobContext } from "../worker/context";

/** For a run that writes no validation split. `path` is where it would have put one. */
export function warnOfStaleSplit(path: string, context: JobContext): void {
  if (!existsSync(path)) return;
  context.warn({
    code: "stale-split",
    severity: "warning",
    message: "This run sets no rows apart. If this split is from an earlier run, the new output may hold its rows.",
    fix: "Delete it, or write a validation split again.",
    at: { file: path },
  });
}
