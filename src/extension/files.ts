// Files as VS Code has them: open, edited, or changed by another program.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute } from "node:path";
import * as vscode from "vscode";
import { isSamePath } from "./paths";

/** VS Code keeps larger documents from extensions. */
export const LARGEST_DOCUMENT_IN_BYTES = 50 * 1024 * 1024;
/** A program that writes a file changes it many times a second. */
const SETTLING_IN_MS = 300;

export function openDocument(path: string | undefined): vscode.TextDocument | undefined {
  // Git's older versions of a file have its path too, under another scheme.
  const isOwn = ({ uri, isUntitled }: vscode.TextDocument): boolean => isUntitled || uri.scheme === "file";
  return vscode.workspace.textDocuments.find((document) => isOwn(document) && isSamePath(document.uri.fsPath, path));
}

export function unsavedDocument(path: string | undefined): vscode.TextDocument | undefined {
  const document = openDocument(path);
  return document?.isDirty ? document : undefined;
}

/** Jobs read the disk, and should see what the user sees. Call it once the user has answered every question. */
export async function saveEdits(path: unknown): Promise<void> {
  if (typeof path === "string" && isAbsolute(path)) await unsavedDocument(path)?.save();
}

/** Calls back when a local file, or anything in a folder or under a glob's base, may have changed. */
export function watchSource(source: string, onChange: () => unknown): vscode.Disposable {
  if (!isAbsolute(source)) return vscode.Disposable.from();
  let folder = source;
  while (!existsSync(folder) && /[*?{[]/.test(folder)) folder = dirname(folder);
  const isFile = !statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  // A file's name may hold glob characters, so its whole folder is watched.
  const watcher = vscode.workspace.createFileSystemWatcher(
    new vscode.RelativePattern(vscode.Uri.file(isFile ? dirname(folder) : folder), isFile ? "*" : "**"),
  );
  let timer: NodeJS.Timeout | undefined;
  const changed = ({ fsPath }: vscode.Uri): void => {
    if (isFile && !isSamePath(basename(fsPath), basename(folder))) return;
    clearTimeout(timer);
    timer = setTimeout(onChange, SETTLING_IN_MS);
  };
  for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) event(changed);
  return vscode.Disposable.from(watcher, { dispose: () => clearTimeout(timer) });
}
