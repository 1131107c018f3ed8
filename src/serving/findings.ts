import { InputError } from "../contracts/errors";
import type { Action, Position, Problem } from "../contracts/problem";
import type { ProblemCode } from "../contracts/problem-codes";

const RANK = { error: 0, warning: 1, info: 2 };

/** The problems of one exported model. An error is only for what cannot work. */
export class Findings {
  constructor(
    private readonly place: Position,
    private readonly found: Problem[] = [],
  ) {}

  /** The same list, for problems of another place. */
  at(place: Position): Findings {
    return new Findings(place, this.found);
  }

  add(...problems: Problem[]): void {
    this.found.push(...problems);
  }

  error(code: ProblemCode, message: string, fix?: string, action?: Action): void {
    this.add({ code, severity: "error", message, fix, action, at: this.place });
  }

  warn(code: ProblemCode, message: string, fix?: string, action?: Action): void {
    this.add({ code, severity: "warning", message, fix, action, at: this.place });
  }

  note(code: ProblemCode, message: string, fix?: string, action?: Action): void {
    this.add({ code, severity: "info", message, fix, action, at: this.place });
  }

  /** Bad input in one part becomes a problem, so that the other parts are still examined. */
  async attempt<T>(read: () => T | Promise<T>, severity: Problem["severity"] = "error"): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.add({ ...error.problem, severity });
      return undefined;
    }
  }

  /** The worst first. */
  list(): Problem[] {
    return this.found.toSorted((a, b) => RANK[a.severity] - RANK[b.severity]);
  }
}

/** A user's text inside a message: quoted, on one line, and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}
