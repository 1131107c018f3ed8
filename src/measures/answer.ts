import type { CutCost, StatsReport } from "../contracts/stats";
import { trainerLabel } from "../contracts/trainer-names";
import { formatCount, formatNumber, formatShare } from "../contracts/wording";

/** The sentence that a report opens with. */
export function answerOf(report: StatsReport, cost: CutCost | undefined): string {
  const { "media-not-counted": numUncounted, "image-unreadable": numUnread } = report.problem_counts;
  const warning = numUncounted || numUnread ? " These lengths are too low, because some media are not counted." : "";
  const { trainer, kept } = report;
  const drops =
    trainer && kept?.num_dropped
      ? ` ${trainerLabel(trainer)} drops ${formatCount(kept.num_dropped, "row")} of ${formatNumber(kept.num_dropped + kept.num_rows)}.`
      : "";
  return lengthAnswer(report, cost) + drops + warning;
}

function lengthAnswer(report: StatsReport, cost: CutCost | undefined): string {
  const { count, max } = report.sequence_lengths_summary;
  if (max === null && report.trainer) return "The trainer can use none of the rows, so its run will stop.";
  if (max === null) return "The template refuses every row, so none has a length as the model would see it.";
  if (!cost) {
    const keeping = formatCount(report.length_keeping_95_percent ?? max, "token");
    return `${keeping} keep 95% of rows whole; the longest row has ${formatNumber(max)}.`;
  }
  const limit = formatCount(cost.max_length, "token");
  if (cost.num_rows_cut === 0) return `Every row fits in ${limit}; the longest has ${formatNumber(max)}.`;
  const cut = `${formatShare(cost.num_rows_cut / count)} of rows are ${report.overflow === "drop" ? "dropped" : "cut"} at ${limit}`;
  const numLosing = report.overflow === "drop" ? 0 : cost.num_rows_losing_all_trained;
  return numLosing ? `${cut}, and ${formatShare(numLosing / count)} lose their whole answer.` : `${cut}.`;
}
