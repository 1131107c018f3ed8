import { statSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../contracts/errors";

/** The files that a job reads, as they were when it opened them. */
export class InputsRead {
  private readonly states = new Map<string, string | undefined>();

  add(paths: string[]): void {
    for (const path of paths.map((relative) => resolve(relative))) {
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

function stateOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true });
    return stats.isFile() ? `${stats.size} ${stats.ino} ${stats.mtimeNs}` : undefined;
  } catch {
    return undefined;
  }
}
