// The rows of an open document: its lines, or the objects of its JSON array.
import * as vscode from "vscode";
import type { DatasetRef } from "../../contracts/project";
import { HEAD_LENGTH, isArrayOfObjects, scanRows, startsWithRows } from "./json-rows";

export const LINES_FILE = /\.(jsonl|ndjson)$/i;
export const ROWS_FILE = /\.(jsonl?|ndjson)$/i;

/** A row's index counts from 0. In a file of lines it is the line's, and an empty line has one too. */
export interface DocumentRows {
  isArray: boolean;
  count: number;
  rangeOf(index: number): vscode.Range;
  /** The row at a position, or the one before it. */
  indexAt(position: vscode.Position): number;
}

const scanned = new WeakMap<vscode.TextDocument, { version: number; rows: DocumentRows }>();
/** JSON arrays with unusual keys that the user has asked to preview. */
const adopted = new WeakSet<vscode.TextDocument>();

const headOf = (document: vscode.TextDocument): string =>
  document.getText(new vscode.Range(new vscode.Position(0, 0), document.positionAt(HEAD_LENGTH)));

export function holdsRows(document: vscode.TextDocument): boolean {
  const { uri, languageId } = document;
  if (uri.scheme === "output") return false;
  if (languageId === "jsonl" || LINES_FILE.test(uri.path) || adopted.has(document)) return true;
  return languageId === "json" && startsWithRows(headOf(document));
}

/** Takes any array of objects for rows from now on, and tells whether the document holds rows. */
export function adoptRows(document: vscode.TextDocument): boolean {
  if (document.languageId === "json" && isArrayOfObjects(headOf(document))) adopted.add(document);
  return holdsRows(document);
}

export function isTemplate({ uri, languageId }: vscode.TextDocument): boolean {
  return /\.(jinja2?|j2)$/i.test(uri.path) || languageId.includes("jinja");
}

export function rowsIn(document: vscode.TextDocument): DocumentRows {
  const known = scanned.get(document);
  if (known?.version === document.version) return known.rows;
  const rows =
    document.languageId === "json" && isArrayOfObjects(headOf(document)) ? arrayRows(document) : lineRows(document);
  scanned.set(document, { version: document.version, rows });
  return rows;
}

function lineRows(document: vscode.TextDocument): DocumentRows {
  return {
    isArray: false,
    count: document.lineCount,
    rangeOf: (index) => document.lineAt(Math.min(index, document.lineCount - 1)).range,
    indexAt: ({ line }) => line,
  };
}

function arrayRows(document: vscode.TextDocument): DocumentRows {
  const { starts, ends } = scanRows(document.getText());
  return {
    isArray: true,
    count: starts.length,
    rangeOf(wanted) {
      const index = Math.min(wanted, starts.length - 1);
      return new vscode.Range(document.positionAt(starts[index]), document.positionAt(ends[index]));
    },
    indexAt({ line, character }) {
      // The indent before a row belongs to that row.
      const indent = document.lineAt(Math.min(line, document.lineCount - 1)).firstNonWhitespaceCharacterIndex;
      const offset = document.offsetAt(new vscode.Position(line, Math.max(character, indent)));
      const index = starts.findLastIndex((start) => start <= offset);
      return Math.max(index, 0);
    },
  };
}

export const rowText = (document: vscode.TextDocument, index: number): string =>
  document.getText(rowsIn(document).rangeOf(index));

/** The dataset whose settings serve a document. */
export function datasetOf({ uri }: vscode.TextDocument): DatasetRef {
  return { data: uri.fsPath };
}

/** The saved file whose shape the document's rows must have, as they must in every job. */
export const savedFileOf = ({ uri }: vscode.TextDocument): string | undefined =>
  uri.scheme === "file" ? uri.fsPath : undefined;
