// What a preview shows: which row, and under which template.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import type { SavedSubject } from "../../contracts/preview-view";
import type { DatasetRef } from "../../contracts/project";
import { rowsJob } from "../../contracts/rows";
import { PAGE_SIZE_IN_ROWS } from "../../contracts/rows-view";
import { formatNumber } from "../../contracts/wording";
import { activeDataset, datasetItem } from "../datasets/pick-dataset";
import { configOf, type DatasetTarget, keyOf, refOf } from "../datasets/ref";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import { isSamePath } from "../paths";
import { separator } from "../separator";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { describeConfig, refInConfig } from "../trainers/describe";
import type { ConfigRow } from "./config-row";
import { adoptRows, datasetOf, isTemplate, ROWS_FILE, rowsIn, rowText } from "./documents";
import { SAMPLE_ROWS } from "./sample-rows";

const PAGES_OFFERED = 8;

export type RowChoice = { document: vscode.TextDocument; index: number } | { label: string; json: string } | ConfigRow;

/** A hover's link names its own row. */
export type PreviewTarget = DatasetTarget | (DatasetRef & { rowIndex: number });

export interface Subject {
  /** With a template and no row, the preview keeps the row that it shows. */
  row?: RowChoice;
  /** The template being edited, which takes the place of the dataset's. */
  template?: vscode.TextDocument;
}

export const rowAtCursor = ({ document, selection }: vscode.TextEditor): RowChoice & { index: number } => ({
  document,
  index: rowsIn(document).indexAt(selection.active),
});

/** Nothing for a dataset that the text editor cannot show: that opens in the row browser, which has the preview too. */
export async function subjectOf(target: PreviewTarget, services: Services): Promise<Subject | undefined> {
  const given = refOf(target) ?? activeDataset();
  const config = given && configOf(given);
  if (config) return { row: await firstRowOf(config, given, services) };
  const named = refOf(target)?.data;
  const editor = named
    ? vscode.window.visibleTextEditors.find(({ document }) => isSamePath(named, document.uri.fsPath))
    : vscode.window.activeTextEditor;
  if (editor && adoptRows(editor.document)) {
    if (target && "rowIndex" in target) {
      const { start } = rowsIn(editor.document).rangeOf(target.rowIndex);
      editor.selection = new vscode.Selection(start, start);
    }
    return { row: rowAtCursor(editor) };
  }
  if (editor && isTemplate(editor.document)) return { template: editor.document };
  const ref = await services.datasets.resolve(target);
  const document =
    ROWS_FILE.test(ref.data) || /\.(jinja2?|j2)$/i.test(ref.data) ? await openIfSmall(ref.data) : undefined;
  if (!document || !(adoptRows(document) || isTemplate(document))) {
    await vscode.commands.executeCommand("tokenloom.browseRows", { ...ref, mode: "tokens" });
    return undefined;
  }
  const shown = await vscode.window.showTextDocument(document);
  return isTemplate(document) ? { template: document } : { row: rowAtCursor(shown) };
}

/** The config is shown too, since the preview follows its edits. */
async function firstRowOf(file: string, ref: DatasetRef, { datasets, jobs }: Services): Promise<ConfigRow> {
  const isShown = ({ document }: vscode.TextEditor): boolean => isSamePath(file, document.uri.fsPath);
  const editor = vscode.window.visibleTextEditors.find(isShown);
  const { document } = await vscode.window.showTextDocument(vscode.Uri.file(file), { viewColumn: editor?.viewColumn });
  const named = ref.ofConfig ? (await describeConfig(jobs, await datasets.options({ data: file }))).datasets : [];
  const dataset = named.find((one) => keyOf(refInConfig(file, one)) === keyOf(ref))?.name;
  return { config: document, dataset, number: 1 };
}

function openIfSmall(path: string): Thenable<vscode.TextDocument | undefined> {
  return vscode.workspace.openTextDocument(vscode.Uri.file(path)).then(undefined, () => undefined);
}

export function savedSubject(row: RowChoice, template: vscode.TextDocument | undefined): SavedSubject {
  if ("config" in row) return { config: row.config.uri.fsPath, dataset: row.dataset, index: row.number - 1 };
  const place = "json" in row ? { sample: row.label } : { file: row.document.uri.fsPath, index: row.index };
  return { ...place, template: template?.uri.fsPath };
}

export async function restoredSubject(saved: SavedSubject = {}): Promise<Subject> {
  const { file, index = 0, sample, template, dataset } = saved;
  const config = saved.config && (await openIfSmall(saved.config));
  if (config) return { row: { config, dataset, number: index + 1 } };
  const document = file ? await openIfSmall(file) : undefined;
  return {
    row: document && adoptRows(document) ? { document, index } : SAMPLE_ROWS.find(({ label }) => label === sample),
    template: template ? await openIfSmall(template) : undefined,
  };
}

export function describeRow(row: Exclude<RowChoice, ConfigRow>): { title: string; json: string } {
  if ("json" in row) return { title: row.label, json: row.json };
  const { count, isArray } = rowsIn(row.document);
  const number = Math.min(row.index + 1, count);
  const place = isArray ? `, row ${formatNumber(number)}` : `:${number}`;
  return { title: basename(row.document.uri.fsPath) + place, json: rowText(row.document, row.index) };
}

/** A sample row has no dataset, so its settings are kept under the template's name. */
export function settingsOwner(row: RowChoice, template: vscode.TextDocument | undefined): DatasetRef {
  if ("config" in row) return datasetOf(row.config);
  return "document" in row ? datasetOf(row.document) : { data: template?.uri.fsPath ?? row.label };
}

/** The tokenizer that a template belongs to, if it lies in one's folder. */
export function tokenizerBeside({ uri }: vscode.TextDocument): string | undefined {
  const folder = dirname(uri.fsPath);
  return ["tokenizer.json", "tokenizer.model"].some((name) => existsSync(join(folder, name))) ? folder : undefined;
}

export async function pickRow(services: Services): Promise<RowChoice> {
  const title = "Row for the Template";
  const files = (await services.datasets.all()).filter(({ data }) => ROWS_FILE.test(data) && existsSync(data));
  const items: (vscode.QuickPickItem & { row?: RowChoice; ref?: DatasetRef })[] = [
    separator("samples"),
    ...SAMPLE_ROWS.map((row) => ({ label: `$(comment-discussion) ${row.label}`, row })),
    separator("datasets"),
    ...files.map(datasetItem),
  ];
  const { row, ref } = orCancel(await showPick(items, { title }));
  if (!ref) return orCancel(row);
  const placeHolder = "Choose a row, or put the cursor on any row of the file";
  const options = { title, placeHolder, matchOnDescription: true };
  const { number } = orCancel(await showPick(rowItems(services, ref), options));
  const { detail } = await services.jobs.warm(rowsJob, { ...ref, row: number, wholeText: true });
  const document = await openIfSmall(ref.data);
  if (!document || !adoptRows(document))
    return { label: `${basename(ref.data)}, row ${number}`, json: detail?.raw.text ?? "" };
  return { document, index: (rowsIn(document).isArray ? number : (detail?.at.line ?? number)) - 1 };
}

/** The first rows, each by the user's first words. */
async function rowItems(
  { datasets, jobs }: Services,
  ref: DatasetRef,
): Promise<(vscode.QuickPickItem & { number: number })[]> {
  const options = await datasets.options(ref);
  const starts = Array.from({ length: PAGES_OFFERED }, (_, page) => page * PAGE_SIZE_IN_ROWS);
  const replies = await Promise.all(starts.map((start) => jobs.warm(rowsJob, { ...options, page: { start } })));
  return replies
    .flatMap(({ page = [] }) => page)
    .map(({ row, snippet }) => ({ label: String(row), description: withoutIcons(snippet), number: row }));
}
