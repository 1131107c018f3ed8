import * as vscode from "vscode";
import { formatCount } from "../../contracts/wording";
import type { DatasetOptions } from "../datasets/datasets";
import { refOf } from "../datasets/ref";
import { LIST_SCHEME, type Mark } from "./marks";

export function showRowCommand(dataset: DatasetOptions, row: number): vscode.Command {
  return { title: "Show Row", command: "tokenloom.browseRows", arguments: [{ ...dataset, row }] };
}

/** The certain fix of a finding, alone and for all its like, and then the ways to drop or silence it. */
export function actionsFor(
  mark: Mark,
  all: Mark[],
  document: vscode.TextDocument,
  dataset: DatasetOptions,
): vscode.CodeAction[] {
  const { code, at } = mark.finding;
  const actions: vscode.CodeAction[] = [];
  const offer = (title: string, what: Partial<vscode.CodeAction>): void => {
    actions.push(Object.assign(new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix), what));
  };
  const editOf = (fixes: Fix[]): vscode.WorkspaceEdit => {
    const edit = new vscode.WorkspaceEdit();
    edit.set(
      document.uri,
      fixes.map((fix) => fix.edit),
    );
    return edit;
  };
  const isListed = document.uri.scheme === LIST_SCHEME;
  const fix = isListed ? undefined : fixOf(mark, document);
  if (fix) {
    offer(fix.title, { edit: editOf([fix]), isPreferred: true });
    const alike = all.flatMap((other) => (other.finding.code === code && fixOf(other, document)) || []);
    if (alike.length > 1) offer(`Fix ${code} in ${formatCount(alike.length, "row")}`, { edit: editOf(alike) });
  }
  if (at.row !== undefined) {
    if (isListed) offer("Show row", { command: showRowCommand(dataset, at.row) });
    offer("Write a copy without such rows…", {
      command: { title: "", command: "tokenloom.cleanDataset", arguments: [refOf(dataset), code] },
    });
  }
  offer(`Turn off ${code} in this workspace`, {
    command: { title: "", command: "tokenloom.ignoreCode", arguments: [code] },
  });
  return actions;
}

interface Fix {
  title: string;
  edit: vscode.TextEdit;
}

function fixOf({ finding: { code, replacement }, range }: Mark, document: vscode.TextDocument): Fix | undefined {
  if (code === "duplicate") {
    const { text, rangeIncludingLineBreak } = document.lineAt(range.start.line);
    // Only in JSONL is a line a whole row, with no comma to mind.
    if (text[0] !== "{" || parsed(text) === undefined || document.lineAt(0).text.trimStart()[0] === "[")
      return undefined;
    return { title: "Delete the repeated row", edit: vscode.TextEdit.delete(rangeIncludingLineBreak) };
  }
  const value = replacement && parsed(document.getText(range));
  if (!replacement || typeof value !== "string" || !value.includes(replacement.from)) return undefined;
  const { from, to } = replacement;
  const title =
    code === "mojibake"
      ? "Decode the text again as UTF-8"
      : to === ""
        ? `Remove ${JSON.stringify(from)}`
        : `Change to ${JSON.stringify(to)}`;
  return { title, edit: vscode.TextEdit.replace(range, JSON.stringify(value.replace(from, () => to))) };
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
