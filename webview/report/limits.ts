import type { Limit, ReportEntry } from "../../src/contracts/report-view";

const SHORTEST_LIMIT = 16;
const STOPS_PER_DOUBLING = 16;

const powerOfTwoFrom = (length: number): number => 2 ** Math.ceil(Math.log2(Math.max(SHORTEST_LIMIT, length)));

/** The dataset's own limit, or else the power of two that keeps 95% of the rows whole, within the model's context. */
export function startingLimit(entries: ReportEntry[]): Limit {
  const { saved, report } = entries[0];
  const keeping = Math.max(...entries.map((entry) => entry.report.length_keeping_95_percent ?? 0));
  const usual = Math.min(powerOfTwoFrom(keeping), report.model_max_length ?? Infinity);
  const uncut = report.trainer && powerOfTwoFrom(report.sequence_lengths_summary.max ?? 0);
  return { maxLength: saved.maxLength ?? uncut ?? usual, overflow: saved.overflow ?? "right" };
}

/** The slider's stops: round lengths, as many in each doubling, from below the shortest row to past the longest. */
export function sliderStops(shortest: number, longest: number): number[] {
  const stops: number[] = [];
  const end = powerOfTwoFrom(longest + 1);
  for (let power = Math.max(SHORTEST_LIMIT, powerOfTwoFrom(shortest)) / 2; power < end; power *= 2) {
    for (let length = power; length < 2 * power; length += Math.max(1, power / STOPS_PER_DOUBLING)) stops.push(length);
  }
  return [...stops, end];
}
