// Standard output, and the progress bar on standard error.
import { fstatSync, writeFileSync } from "node:fs";
import { SingleBar } from "cli-progress";
import type { Progress } from "../contracts/job";
import { describeProgress } from "../contracts/wording";
import { asInputError, errorCode } from "../io/system-errors";

/** Users' text must not move the cursor or set the title, so control characters are shown as escapes. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

// A failure of standard output reaches the caller through the callback. One of standard error has nowhere to go.
process.stdout.on("error", () => {});
process.stderr.on("error", () => {});

/** The reader has what it wanted, as with `| head`. */
export const isClosedPipe = (error: unknown): boolean => /^(EPIPE|EOF|ECONNRESET)$/.test(errorCode(error) ?? "");

/** Rejects when the pipe is closed, so that a job whose only result is these lines can stop. */
export async function printOrStop(text: string): Promise<void> {
  try {
    // Node's own stream takes a short write to a file for a whole one, and so hides a full disk.
    if (fstatSync(1).isFile()) return writeFileSync(1, text);
    await new Promise((resolve, reject) => process.stdout.write(text, (error) => (error ? reject(error) : resolve(0))));
  } catch (error) {
    throw asInputError(error, "standard output") ?? error;
  }
}

let isClosed = false;

/** A closed pipe changes neither what a job writes nor its exit code. */
export async function print(text: string): Promise<void> {
  if (isClosed) return;
  await printOrStop(text).catch((error) => {
    isClosed = isClosedPipe(error);
    if (!isClosed) throw error;
  });
}

/** Shows nothing unless standard error is a terminal. */
export class ProgressBar {
  private bar?: SingleBar;
  private phase = { name: "", startInMs: 0 };

  update(progress: Progress): void {
    if (!process.stderr.isTTY) return;
    if (progress.phase !== this.phase.name) this.phase = { name: progress.phase, startInMs: performance.now() };
    if (!this.bar) {
      this.bar = new SingleBar({
        format: "{phase} [{bar}] {detail}",
        barsize: 20,
        clearOnComplete: true,
        linewrap: true,
      });
      this.bar.start(1, 0, { phase: "", detail: "" });
    }
    const detail = describeProgress(progress, (performance.now() - this.phase.startInMs) / 1000);
    this.bar.update(progress.total ? progress.done / progress.total : 0, { phase: printable(progress.phase), detail });
  }

  clear(): void {
    this.bar?.stop();
    this.bar = undefined;
  }
}
