// Standard output, and the progress bar on standard error.
import { SingleBar } from "cli-progress";
import type { Progress } from "../contracts/job";
import { describeProgress } from "../contracts/wording";

/** Users' text must not move the cursor or set the title, so control characters are shown as escapes. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

// The failure reaches `print`'s caller through the callback.
process.stdout.on("error", () => {});

export function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => process.stdout.write(text, (error) => (error ? reject(error) : resolve())));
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
