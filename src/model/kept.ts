// Keeps what was loaded between the jobs of a warm process, until a file that it read or looked for changes.
import { resolve } from "node:path";
import type { Problem } from "../contracts/problem";
import type { Watch } from "../core/tokenizer/locate";
import { areCurrent, type FileStamps, stampOf } from "../io/file-stamps";
import type { JobContext } from "../worker/context";

/** Two side by side, and one more to switch to. */
const MAX_KEPT = 3;

export type LoadContext = Pick<JobContext, "environment" | "signal" | "progress" | "reads" | "warn">;

export class Kept<Loaded extends { warnings: Problem[] }> {
  private readonly entries = new Map<string, { loaded: Loaded; stamps: FileStamps }>();

  /** `key` holds all that decides the result beside the files. The job learns of the files and the warnings. */
  async get(key: unknown, context: LoadContext, load: (watch: Watch) => Promise<Loaded>): Promise<Loaded> {
    const name = JSON.stringify(key);
    let entry = this.entries.get(name);
    this.entries.delete(name);
    if (!entry || !areCurrent(entry.stamps)) {
      const stamps: FileStamps = {};
      const loaded = await load((path) => {
        stamps[resolve(path)] ??= stampOf(path);
        return path;
      });
      entry = { loaded, stamps };
    }
    if (this.entries.size >= MAX_KEPT) this.entries.delete([...this.entries.keys()][0]);
    this.entries.set(name, entry);
    context.reads(Object.keys(entry.stamps));
    for (const warning of entry.loaded.warnings) context.warn(warning);
    return entry.loaded;
  }
}
