import * as vscode from "vscode";
import type { CheckOptions } from "../../contracts/check";
import { ALL_CODES } from "../../contracts/check-codes";

export const configuration = (): vscode.WorkspaceConfiguration => vscode.workspace.getConfiguration("tokenloom.check");

/** The options of `check` that the settings decide. */
export function checkSettings(): Partial<CheckOptions> & Pick<CheckOptions, "ignore"> {
  const settings = configuration();
  const ignored = settings.get<string[]>("ignore", []);
  return {
    ignore: ALL_CODES.filter((code) => ignored.includes(code)),
    maxProblems: settings.get("maxProblems"),
    nearDuplicateThreshold: settings.get("nearDuplicateThreshold"),
    overlapThreshold: settings.get("overlapThreshold"),
  };
}
