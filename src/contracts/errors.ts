// Job processes load this file, so it imports zod's types only: zod itself would add to every job's start-up.
import type { Action, Position, Problem } from "./problem";
import type { ProblemCode } from "./problem-codes";

/** Bad usage or input that ends a job. Front ends show its problem, with no stack trace and no secret of a URL. */
export class InputError extends Error {
  readonly problem: Problem;

  constructor(problem: { code: ProblemCode; message: string; fix?: string; action?: Action; at?: Position }) {
    super(problem.message);
    this.name = "InputError";
    const { code, message, fix, action, at = { file: "" } } = problem;
    this.problem = {
      code,
      severity: "error",
      message,
      ...(fix === undefined ? {} : { fix }),
      ...(action === undefined ? {} : { action }),
      at: { ...at, file: withoutSecrets(at.file) },
    };
  }
}

/** The way on that most problems have. With no value, the user chooses one. */
export function setOption(option: string, value?: unknown): Action {
  return { kind: "set-option", option, ...(value === undefined ? {} : { value }) };
}

export function refuseOption(message: string, fix?: string, action?: Action): never {
  throw new InputError({ code: "bad-option", message, fix, action });
}

/** For a `catch` that can do without the result: bad input gives nothing, and any other error is thrown again. */
export function unlessBadInput(error: unknown): undefined {
  if (!(error instanceof InputError)) throw error;
}

/** The caller cancelled the job. It is no failure. */
export class CancelledError extends Error {
  constructor() {
    super("The job was cancelled.");
    this.name = "CancelledError";
  }
}

/** A URL as it may be shown or stored: a password or a signed query is a secret. Paths and `hf://` globs stay whole. */
export function withoutSecrets(source: string): string {
  const scheme = /^(?!hf:)\w{2,}:\/\//i.exec(source)?.[0];
  if (!scheme) return source;
  // A password with a bare "/", "?" or "#" spoils the URL, and then reaches to the last "@".
  const login = URL.canParse(source) ? /^[^/?#]*@/ : /^.*@/s;
  return (
    scheme +
    source
      .slice(scheme.length)
      .replace(login, "")
      .replace(/[?#].*/s, "")
  );
}

/** `data.jsonl:12`, `data.parquet, row 7 (messages[0])`, or nothing when the problem has no place. */
export function describePosition({ file, line, row, path }: Position): string {
  const place = line !== undefined ? `${file}:${line}` : row !== undefined ? `${file}, row ${row}` : file;
  return path ? `${place} (${path})` : place;
}

/** Where, what and what to do, on one line. */
export function describeProblem({ at, message, fix }: Problem): string {
  const place = describePosition(at);
  return `${place ? `${place}: ` : ""}${message}${fix ? ` ${fix}` : ""}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
