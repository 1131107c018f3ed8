import type { Problem } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import { formatCount } from "../../contracts/wording";
import { problemText } from "../failures";
import { offerNext } from "../notify";

/** Opens the rows that a job left out. */
export function browseStep(ref: DatasetRef, problems: Problem[]): { command: string; args: unknown[] } {
  const rows = [...new Set(problems.flatMap(({ at }) => at.row ?? []))].sort((a, b) => a - b);
  return { command: "tokenloom.browseRows", args: [{ ...ref, rows }] };
}

export function warnOfRowsLeftOut(
  ref: DatasetRef,
  result: { counts: Record<string, number>; problems: Problem[] },
): void {
  const total = Object.values(result.counts).reduce((sum, count) => sum + count, 0);
  if (total === 0) return;
  const message = `Left out ${formatCount(total, "row")}. ${total > 1 ? "The first: " : ""}${problemText(result.problems[0])}`;
  offerNext(message, [{ title: "Show Rows", ...browseStep(ref, result.problems) }], "warning");
}
