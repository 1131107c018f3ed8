import * as vscode from "vscode";
import type { Problem } from "../contracts/problem";

const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  info: vscode.DiagnosticSeverity.Information,
};

export function diagnosticAt(
  range: vscode.Range,
  text: string,
  { severity, code }: Pick<Problem, "severity"> & { code: string },
): vscode.Diagnostic {
  return Object.assign(new vscode.Diagnostic(range, text, SEVERITIES[severity]), { source: "Tokenloom", code });
}

/** A line without its indent. `number` counts from 1, and one past the end gives the last line. */
export function rangeOfLine(document: vscode.TextDocument, number: number): vscode.Range {
  const { range, firstNonWhitespaceCharacterIndex } = document.lineAt(Math.min(number, document.lineCount) - 1);
  return range.with(range.start.with(undefined, firstNonWhitespaceCharacterIndex));
}
