import * as vscode from "vscode";
import { CancelledError, describeProblem, InputError, messageOf } from "../contracts/errors";
import type { Problem } from "../contracts/problem";
import { offerNext } from "./notify";
import { type Attempt, waysOn } from "./ways-on";

/** What a dismissed picker gave, or the end of the command. */
export function orCancel<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new CancelledError();
  return value;
}

/** A problem in one line, with its file named from the workspace. */
export function problemText(problem: Problem): string {
  const { file } = problem.at;
  return describeProblem({ ...problem, at: { ...problem.at, file: file && vscode.workspace.asRelativePath(file) } });
}

export const failureText = (error: unknown): string =>
  error instanceof InputError ? problemText(error.problem) : messageOf(error);

/** Bad input is no fault of the extension's, so it is no error in the log. */
export function logFailure(error: unknown, log: vscode.LogOutputChannel): void {
  if (error instanceof InputError) log.warn(describeProblem(error.problem));
  else if (!(error instanceof CancelledError)) log.error(error instanceof Error ? error : String(error));
}

const attempts = new WeakMap<object, Attempt>();

/** Notes on an error what was being done, for the buttons of its message. What was noted first stays. */
export function noteOn<Failure>(error: Failure, attempt: Attempt): Failure {
  if (error instanceof InputError) attempts.set(error, { ...attempt, ...attempts.get(error) });
  return error;
}

export function showProblem(problem: Problem, attempt: Attempt = {}, lead = ""): void {
  offerNext(lead + problemText(problem), waysOn(problem, attempt), problem.severity);
}

export function reportFailure(error: unknown, log: vscode.LogOutputChannel): void {
  logFailure(error, log);
  if (error instanceof InputError) showProblem(error.problem, attempts.get(error));
  else if (!(error instanceof CancelledError))
    offerNext(`Tokenloom failed: ${messageOf(error)}`, [{ title: "Show Log", run: () => log.show() }], "error");
}
