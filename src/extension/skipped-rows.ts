import type { Problem } from "../contracts/problem";
import type { DatasetRef } from "../contracts/project";
import { formatCount } from "../contracts/wording";
import { showProblem } from "./failures";

interface Outcome {
  num_skipped: number;
  /** Rows that could be read, by why they were not written. */
  dropped?: Record<string, number>;
  problems: Problem[];
}

export function warnOfRowsLeftOut(dataset: DatasetRef, { num_skipped, dropped = {}, problems }: Outcome): void {
  const total = Object.values(dropped).reduce((sum, count) => sum + count, num_skipped);
  const first = problems.find(({ severity }) => severity === "error") ?? problems[0];
  if (!first) return;
  const lead = total === 0 ? "" : `Left out ${formatCount(total, "row")}. ${total > 1 ? "The first: " : ""}`;
  showProblem({ ...first, severity: "warning" }, { dataset }, lead);
}
