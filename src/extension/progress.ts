import type * as vscode from "vscode";
import type { Progress } from "../contracts/job";
import { describeProgress } from "../contracts/wording";
import { withoutLinks } from "./notify";

/** A rate over a shorter time says more about start-up than about the job. */
const SETTLING_IN_SECONDS = 0.5;

/** Shows a job's reports on a progress bar, with its rate and the time left. */
export function showOn(bar: vscode.Progress<{ message?: string; increment?: number }>): (progress: Progress) => void {
  let phase = { name: "", startInMs: 0 };
  let shownPercent = 0;
  return (progress) => {
    if (progress.phase !== phase.name) phase = { name: progress.phase, startInMs: Date.now() };
    const seconds = (Date.now() - phase.startInMs) / 1000;
    const figures =
      progress.done > 0 ? ` · ${describeProgress(progress, seconds < SETTLING_IN_SECONDS ? 0 : seconds)}` : "";
    // The bar cannot go back, so a later phase moves it only once it has caught up.
    const percent = Math.max(shownPercent, progress.total ? (100 * progress.done) / progress.total : 0);
    bar.report({ message: withoutLinks(progress.phase + figures), increment: percent - shownPercent || undefined });
    shownPercent = percent;
  };
}
