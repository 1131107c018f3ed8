import type { Progress } from "../contracts/job";
import { countOf, formatBytes, formatCount, formatShare } from "../contracts/view";

/** A rate over a shorter time says more about start-up than about the job. */
const SETTLING_IN_MS = 700;

function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** Makes a function that words each report of a job: "Counting · 42% · 85 MB/s · 12 s left". */
export function progressDescriber(): (progress: Progress, nowInMs: number) => string {
  let start: { phase: string; done: number; timeInMs: number } | undefined;
  return ({ phase, done, total, unit }, nowInMs) => {
    if (start?.phase !== phase || done < start.done) start = { phase, done, timeInMs: nowInMs };
    const amount = (count: number): string => (unit === "bytes" ? formatBytes(count) : countOf(count, "row"));
    const parts = [phase];
    if (total) parts.push(formatShare(Math.floor((100 * Math.min(done, total)) / total) / 100));
    else if (done > 0) parts.push(unit === "steps" ? formatCount(done) : amount(done));
    const elapsedInMs = nowInMs - start.timeInMs;
    const perSecond = ((done - start.done) * 1000) / elapsedInMs;
    if (elapsedInMs >= SETTLING_IN_MS && perSecond > 0) {
      if (unit !== "steps") parts.push(perSecond < 1 ? `${amount(perSecond * 60)}/min` : `${amount(perSecond)}/s`);
      if (total && total > done) parts.push(`${formatDuration((total - done) / perSecond)} left`);
    }
    return parts.join(" · ");
  };
}
