// What a preview shows: which row, and under which template.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import type { DatasetRef } from "../../contracts/project";
import { type DatasetTarget, labelOf, placeOf, refOf } from "../datasets/ref";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import { isSamePath } from "../paths";
import type { Services } from "../services";
import { datasetOf, holdsRows, ROWS_FILE, TEMPLATE_FILE } from "./documents";
import { SAMPLE_ROWS } from "./sample-rows";

const MOST_ROWS_OFFERED = 500;

export type RowChoice = { document: vscode.TextDocument; line: number } | { label: string; json: string };

export interface Subject {
  /** With a template and no row, the preview keeps the row that it shows. */
  row?: RowChoice;
  /** The template being edited, which takes the place of the dataset's. */
  template?: vscode.TextDocument;
}

/** Nothing for a dataset that the text editor cannot show: that opens in the row browser, which has the preview too. */
export async function subjectOf(target: DatasetTarget, { datasets }: Services): Promise<Subject | undefined> {
  const active = vscode.window.activeTextEditor;
  const isActive = active && isSamePath(refOf(target)?.data ?? active.document.uri.fsPath, active.document.uri.fsPath);
  if (isActive && holdsRows(active.document))
    return { row: { document: active.document, line: active.selection.active.line } };
  if (isActive && (TEMPLATE_FILE.test(active.document.uri.path) || active.document.languageId.includes("jinja")))
    return { template: active.document };
  const ref = await datasets.resolve(target);
  const document = ROWS_FILE.test(ref.data) || TEMPLATE_FILE.test(ref.data) ? await openIfSmall(ref) : undefined;
  if (!document) {
    await vscode.commands.executeCommand("tokenloom.browseRows", await datasets.options(ref));
    return undefined;
  }
  const { selection } = await vscode.window.showTextDocument(document);
  if (!holdsRows(document)) return { template: document };
  return { row: { document, line: selection.active.line } };
}

function openIfSmall({ data }: DatasetRef): Thenable<vscode.TextDocument | undefined> {
  return vscode.workspace.openTextDocument(vscode.Uri.file(data)).then(undefined, () => undefined);
}

export function describeRow(row: RowChoice): { title: string; json: string } {
  if ("json" in row) return { title: row.label, json: row.json };
  const line = Math.min(row.line, row.document.lineCount - 1);
  return { title: `${basename(row.document.uri.fsPath)}:${line + 1}`, json: row.document.lineAt(line).text };
}

/** A sample row has no dataset, so its settings are kept under the template's name. */
export function settingsOwner(row: RowChoice, template: vscode.TextDocument | undefined): DatasetRef {
  return "document" in row ? datasetOf(row.document) : { data: template?.uri.fsPath ?? row.label };
}

/** The tokenizer that a template belongs to, if it lies in one's folder. */
export function tokenizerBeside({ uri }: vscode.TextDocument): string | undefined {
  const folder = dirname(uri.fsPath);
  return ["tokenizer.json", "tokenizer.model"].some((name) => existsSync(join(folder, name))) ? folder : undefined;
}

export async function pickRow({ datasets }: Services): Promise<RowChoice> {
  const title = "Row for the Template";
  const files = (await datasets.all()).filter(({ data }) => ROWS_FILE.test(data) && existsSync(data));
  const items: (vscode.QuickPickItem & { row?: RowChoice; ref?: DatasetRef })[] = [
    { label: "samples", kind: vscode.QuickPickItemKind.Separator },
    ...SAMPLE_ROWS.map((row) => ({ label: `$(comment-discussion) ${row.label}`, row })),
    { label: "datasets", kind: vscode.QuickPickItemKind.Separator },
    ...files.map((ref) => ({
      label: `$(database) ${withoutIcons(labelOf(ref))}`,
      description: withoutIcons(placeOf(ref.data)),
      ref,
    })),
  ];
  const { row, ref } = orCancel(await vscode.window.showQuickPick(items, { title }));
  if (!ref) return orCancel(row);
  const document = await vscode.workspace.openTextDocument(vscode.Uri.file(ref.data));
  const lines = Array.from({ length: Math.min(document.lineCount, MOST_ROWS_OFFERED) }, (_, line) => ({
    label: String(line + 1),
    description: withoutIcons(document.lineAt(line).text.slice(0, 300)),
    line,
  })).filter(({ description }) => description.trim());
  const placeHolder = "Choose a line, or put the cursor on any line of the file";
  return {
    document,
    line: orCancel(await vscode.window.showQuickPick(lines, { title, placeHolder, matchOnDescription: true })).line,
  };
}
