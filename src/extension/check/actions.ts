import * as vscode from "vscode";
import { actionOf, actionTitle } from "../../contracts/actions";
import type { Finding } from "../../contracts/check";
import { formatCount } from "../../contracts/wording";
import type { DatasetOptions } from "../datasets/datasets";
import { refOf } from "../datasets/ref";
import { offerNext } from "../notify";
import { LIST_SCHEME, type Mark, unchangedMarks } from "./marks";

export function showRowCommand(dataset: DatasetOptions, row: number): vscode.Command {
  return { title: "Show Row", command: "tokenloom.browseRows", arguments: [{ ...refOf(dataset), row }] };
}

/** A quick fix. It has no edit until it is chosen, since the file may change while the menu is open. */
export class RowFix extends vscode.CodeAction {
  constructor(
    title: string,
    private readonly marks: Mark[],
    private readonly document: vscode.TextDocument,
  ) {
    super(title, vscode.CodeActionKind.QuickFix);
  }

  async resolve(): Promise<this> {
    const unchanged = await unchangedMarks(this.marks);
    this.edit = new vscode.WorkspaceEdit();
    if (unchanged.length < this.marks.length)
      offerNext(
        "Nothing was edited: the rows have changed since they were checked.",
        [{ title: "Check Again", command: "tokenloom.checkDataset", args: [this.document.uri] }],
        "warning",
      );
    else
      this.edit.set(
        this.document.uri,
        unchanged.flatMap((mark) => fixOf(mark, this.document)?.edit ?? []),
      );
    return this;
  }
}

/** The certain fix of a finding, alone and for all its like, and then the ways to drop or silence it. */
export async function actionsFor(
  mark: Mark,
  all: Mark[],
  document: vscode.TextDocument,
  dataset: DatasetOptions,
): Promise<vscode.CodeAction[]> {
  const { code, at } = mark.finding;
  const actions: vscode.CodeAction[] = [];
  const offer = (title: string, what: Partial<vscode.CodeAction>): void => {
    actions.push(Object.assign(new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix), what));
  };
  const isListed = document.uri.scheme === LIST_SCHEME;
  const unchanged = await unchangedMarks(all.filter(({ finding }) => finding.code === code && isFixable(finding)));
  const alike = unchanged.filter((other) => fixOf(other, document));
  const fix = alike.includes(mark) && fixOf(mark, document);
  if (fix) {
    const inRow = alike.filter(({ finding }) => finding.at.row === at.row);
    const title = inRow.length > 1 ? `Fix ${code} in the ${inRow.length} places of this row` : fix.title;
    actions.push(Object.assign(new RowFix(title, inRow, document), { isPreferred: true }));
    const numRows = new Set(alike.map(({ finding }) => finding.at.row)).size;
    if (numRows > 1) actions.push(new RowFix(`Fix ${code} in ${formatCount(numRows, "row")}`, alike, document));
  }
  const action = actionOf(mark.finding);
  if (action) {
    const args = [action, { dataset: refOf(dataset) }];
    offer(actionTitle(action), { command: { title: "", command: "tokenloom.takeAction", arguments: args } });
  }
  if (at.row !== undefined && isListed) offer("Show row", { command: showRowCommand(dataset, at.row) });
  if (at.row !== undefined && !mark.finding.once) {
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

const isFixable = ({ code, replacement }: Finding): boolean => code === "duplicate" || replacement !== undefined;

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
