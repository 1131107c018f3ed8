import type * as vscode from "vscode";
import type { DatasetRef } from "../../contracts/project";

export const ROWS_FILE = /\.(jsonl|ndjson)$/i;
export const TEMPLATE_FILE = /\.(jinja2?|j2)$/i;

/** A document with one row on each line. */
export function holdsRows({ uri, languageId }: vscode.TextDocument): boolean {
  return uri.scheme !== "output" && (languageId === "jsonl" || ROWS_FILE.test(uri.path));
}

/** The dataset whose settings serve a document. */
export function datasetOf({ uri }: vscode.TextDocument): DatasetRef {
  return { data: uri.fsPath };
}
