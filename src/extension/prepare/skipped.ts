import type { Problem } from "../../contracts/problem";
import { formatCount } from "../../contracts/wording";
import type { DatasetOptions } from "../datasets/datasets";
import { problemText } from "../failures";
import { offerNext } from "../notify";
import { openPosition } from "../open-position";

export function warnOfRowsLeftOut(
  dataset: DatasetOptions,
  { problem_counts, problems: [first] }: { problem_counts: Record<string, number>; problems: Problem[] },
): void {
  if (!first) return;
  const total = Object.values(problem_counts).reduce((sum, count) => sum + count, 0);
  const message = `Left out ${formatCount(total, "row")}. ${total > 1 ? "The first: " : ""}${problemText(first)}`;
  offerNext(message, [{ title: "Go to Row", run: () => openPosition(first.at, dataset) }], "warning");
}
