import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { CancelledError, describeProblem, InputError, messageOf } from "../contracts/errors";
import type { Problem } from "../contracts/problem";
import { type NextStep, offerNext } from "./notify";
import { openPosition } from "./open-position";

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

export async function reportFailure(error: unknown, log: vscode.LogOutputChannel): Promise<void> {
  logFailure(error, log);
  if (error instanceof CancelledError) return;
  if (!(error instanceof InputError)) {
    return offerNext(`Tokenloom failed: ${messageOf(error)}`, [{ title: "Show Log", run: () => log.show() }], "error");
  }
  const { at, fix = "" } = error.problem;
  const steps: NextStep[] = [];
  if (at.line !== undefined && isAbsolute(at.file)) steps.push({ title: "Go to Line", run: () => openPosition(at) });
  if (fix.includes("HF_TOKEN")) steps.push({ title: "Set Hub Token", command: "tokenloom.setHubToken" });
  return offerNext(problemText(error.problem), steps, "error");
}
