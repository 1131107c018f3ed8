// Puts findings on lines: of the dataset's own files where the text editor can show them, else of a list of findings.
import { readFile, stat } from "node:fs/promises";
import { basename, isAbsolute } from "node:path";
import * as vscode from "vscode";
import type { Finding } from "../../contracts/check";
import { isPacked } from "../../contracts/file-names";
import type { Position } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import { formatNumber } from "../../contracts/wording";
import { decodeText } from "../../io/encoding";
import type { DatasetOptions } from "../datasets/datasets";
import { keyOf, labelOf, tokenizerLabel } from "../datasets/ref";
import { LARGEST_DOCUMENT_IN_BYTES } from "../files";
import { isSamePath } from "../paths";
import { digestOf, RowLocator } from "./ranges";

export const LIST_SCHEME = "tokenloom-check";

export interface Place {
  uri: vscode.Uri;
  range: vscode.Range;
  /** Of the line's text when it was checked. Nothing where the text editor cannot show that line. */
  digest?: string;
}

export interface Mark extends Place {
  finding: Finding;
  /** The row that this one repeats, where that is a line of a file. */
  twin?: Place;
  /** A further place of a finding that is shown once. Its row's quick fix mends it too. */
  isFurther?: boolean;
  /** An edit has touched its line, so it is hidden until that line reads as it did. */
  isSuspended?: boolean;
}

export function listUri(dataset: DatasetRef): vscode.Uri {
  return vscode.Uri.from({
    scheme: LIST_SCHEME,
    path: `/${labelOf(dataset).replaceAll("/", " ")} problems`,
    query: keyOf(dataset),
  });
}

/** How the list names a finding's place. It starts the finding's line. */
function placeLabel({ file, row }: Position): string {
  return row === undefined ? tokenizerLabel(file) : `Row ${formatNumber(row)}`;
}

export function listLine({ at, code, message }: Finding): string {
  return `${placeLabel(at)}${at.path ? ` (${at.path})` : ""}  ${code}: ${message}`.replace(/[\r\n\u2028\u2029]+/g, " ");
}

async function locatorOf(file: string): Promise<RowLocator | undefined> {
  const stats = isAbsolute(file) ? await stat(file).catch(() => undefined) : undefined;
  if (!stats?.isFile() || stats.size >= LARGEST_DOCUMENT_IN_BYTES) return undefined;
  if (isPacked(basename(file)) || /\.(parquet|arrow)$/i.test(file)) return undefined;
  const text = await decodeText(await readFile(file));
  return text.slice(0, 512).includes("\0") ? undefined : new RowLocator(text);
}

export async function markFindings(dataset: DatasetOptions, findings: Finding[]): Promise<Mark[]> {
  const marks: Mark[] = [];
  let open: { file: string; locator: RowLocator | undefined } | undefined;
  let numListed = 0;
  for (const finding of findings) {
    const { at } = finding;
    // A fault of the tokenizer has no line, so it stands at the top of the template's file or the dataset's.
    const isOfKey = at.row === undefined && at.line !== undefined && isSamePath(at.file, dataset.trainerConfig);
    const file = at.row !== undefined || isOfKey || isSamePath(at.file, dataset.template) ? at.file : dataset.data;
    if (open?.file !== file) open = { file, locator: await locatorOf(file) };
    if (!open.locator || (at.row !== undefined && at.line === undefined)) {
      const range = new vscode.Range(numListed, 0, numListed++, placeLabel(at).length);
      marks.push({ finding, uri: listUri(dataset), range });
      continue;
    }
    const line = isOfKey ? (at.line ?? 1) - 1 : 0;
    const whole = new vscode.Range(line, 0, line, isOfKey ? Number.MAX_SAFE_INTEGER : 1);
    const range = at.row === undefined ? whole : new vscode.Range(...open.locator.spanOf(at));
    marks.push({ finding, uri: vscode.Uri.file(file), range, digest: open.locator.digestAt(range.start.line) });
    for (const { path, ...replacement } of finding.further_replacements ?? []) {
      const further = new vscode.Range(...open.locator.spanOf({ ...at, path }));
      const place = { uri: vscode.Uri.file(file), range: further, digest: open.locator.digestAt(further.start.line) };
      marks.push({ ...place, finding: { ...finding, replacement }, isFurther: true });
    }
  }
  // File by file, so that each is read once and only one is in memory.
  const repeats = marks.flatMap((mark) => {
    const { file, line } = mark.finding.related ?? {};
    return mark.digest && file && line ? [{ mark, file, line: line - 1 }] : [];
  });
  for (const { mark, file, line } of repeats.sort((a, b) => Number(a.file > b.file) - Number(a.file < b.file))) {
    if (open?.file !== file) open = { file, locator: await locatorOf(file) };
    const range = new vscode.Range(line, 0, line, 0);
    mark.twin = { uri: vscode.Uri.file(file), range, digest: open.locator?.digestAt(line) };
  }
  return marks;
}

/** The marks whose line, and whose twin's line, still read as they did when they were checked. */
export async function unchangedMarks(marks: Mark[]): Promise<Mark[]> {
  const digests = new Map<string, string | undefined>();
  const isUnchanged = async ({ uri, range: { start }, digest }: Place): Promise<boolean> => {
    if (digest === undefined) return false;
    const key = `${start.line} ${uri}`;
    if (!digests.has(key)) {
      const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
      const line = document && start.line < document.lineCount ? document.lineAt(start.line) : undefined;
      digests.set(key, line && digestOf(line.text));
    }
    return digests.get(key) === digest;
  };
  const unchanged: Mark[] = [];
  for (const mark of marks)
    if ((await isUnchanged(mark)) && (!mark.twin || (await isUnchanged(mark.twin)))) unchanged.push(mark);
  return unchanged;
}

/** The mark after an edit of `uri`. It is suspended if the edit touched its line or its twin's: it may be untrue now. */
export function afterEdit(mark: Mark, uri: vscode.Uri, { range, text }: vscode.TextDocumentContentChangeEvent): Mark {
  if (mark.finding.at.row === undefined) return mark;
  const shift = text.split("\n").length - 1 - (range.end.line - range.start.line);
  const sparesLastLine =
    range.end.character === 0 && (text.endsWith("\n") || (text === "" && range.start.character === 0));
  const lastTouched = range.end.line - (sparesLastLine ? 1 : 0);
  const moved = (place: Place): vscode.Range | undefined => {
    const { start, end } = place.range;
    if (place.uri.toString() !== uri.toString() || end.line < range.start.line) return place.range;
    return start.line > lastTouched ? new vscode.Range(start.translate(shift), end.translate(shift)) : undefined;
  };
  const [own, twin] = [moved(mark), mark.twin && moved(mark.twin)];
  const isSuspended = mark.isSuspended || !own || (mark.twin && !twin);
  return {
    ...mark,
    isSuspended,
    range: own ?? mark.range,
    twin: mark.twin && { ...mark.twin, range: twin ?? mark.twin.range },
  };
}

/** Shows again the suspended marks whose lines read as they did, as after an undo. */
export async function resumeMarks(marks: Mark[]): Promise<void> {
  const keyOfMark = ({ uri, range, finding }: Mark): string =>
    `${uri} ${range.start.line}:${range.start.character} ${finding.code}`;
  const unchanged = await unchangedMarks(marks.filter(({ isSuspended }) => isSuspended));
  // After a row is deleted, its equal may move onto its line and bring a mark of its own.
  const taken = new Set(unchanged.length > 0 ? marks.filter(({ isSuspended }) => !isSuspended).map(keyOfMark) : []);
  for (const mark of unchanged) {
    const isOwnTwin = mark.twin?.range.start.line === mark.range.start.line && `${mark.twin.uri}` === `${mark.uri}`;
    if (taken.has(keyOfMark(mark)) || isOwnTwin) continue;
    taken.add(keyOfMark(mark));
    mark.isSuspended = false;
  }
}
