import { statSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../contracts/errors";
import { type FileStamps, stampOf } from "../io/file-stamps";

/** The files that a job reads, as they were when it opened them. */
export class InputsRead {
  readonly stamps: FileStamps = {};
  private readonly states = new Map<string, string | undefined>();

  add(paths: string[]): void {
    for (const path of paths.map((relative) => resolve(relative))) {
      this.stamps[path] ??= stampOf(path);
      if (!this.states.has(path)) this.states.set(path, stateOf(path));
    }
  }

  paths(): string[] {
    return [...this.states.keys()];
  }

  /** A result from a file that changed under the job would describe neither its old nor its new content. */
  assertUnchanged(): void {
    for (const [file, before] of this.states) {
      const now = stateOf(file);
      if (before === undefined || now === before) continue;
      throw new InputError({
        code: "input-changed",
        message: `The file ${now === undefined ? "vanished" : "changed"} while the job read it.`,
        fix: "Run the job again when nothing else writes to it.",
        at: { file },
      });
    }
  }
}

/** Less strict than a stamp: a `chmod` or a new hard link to its input must not end a long job. */
function stateOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true });
    return stats.isFile() ? `${stats.size} ${stats.ino} ${stats.mtimeNs}` : undefined;
  } catch {
    return undefined;
  }
}
