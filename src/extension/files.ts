// Files as VS Code has them: open, edited, or changed by another program.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, sep } from "node:path";
import * as vscode from "vscode";
import { areCurrent, type FileStamps } from "../io/file-stamps";
import { globMatcher, hasWildcard } from "../io/glob";
import { isSamePath } from "./paths";

/** VS Code keeps larger documents from extensions. */
export const LARGEST_DOCUMENT_IN_BYTES = 50 * 1024 * 1024;
/** A program that writes a file changes it many times a second. */
const SETTLING_IN_MS = 300;
const MOST_WATCHED_FOLDERS = 32;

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

/** Watches the files that jobs have read or looked for, and calls back once when one of them has changed. */
export class InputWatcher implements vscode.Disposable {
  private stamps: FileStamps = {};
  private readonly folders = new Map<string, vscode.Disposable>();
  private readonly listeners: vscode.Disposable[];
  private timer?: NodeJS.Timeout;

  constructor(private readonly onChange: () => unknown) {
    // A folder may be left out of VS Code's watching, and a network drive may tell of no change.
    this.listeners = [
      vscode.workspace.onDidSaveTextDocument(this.look),
      vscode.window.onDidChangeWindowState(this.look),
    ];
  }

  /** Takes a job's `onInputs`. A file's first stamp stays, since what was made from it may still be shown. */
  readonly add = (stamps: FileStamps): void => {
    this.stamps = { ...stamps, ...this.stamps };
    for (const folder of new Set(Object.keys(stamps).map((path) => dirname(path)))) {
      if (this.folders.has(folder) || this.folders.size >= MOST_WATCHED_FOLDERS || !existsSync(folder)) continue;
      const watcher = vscode.workspace.createFileSystemWatcher(
        new vscode.RelativePattern(vscode.Uri.file(folder), "*"),
      );
      for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) event(this.look);
      this.folders.set(folder, watcher);
    }
  };

  private readonly look = (): void => {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (areCurrent(this.stamps)) return;
      this.stamps = {};
      this.onChange();
    }, SETTLING_IN_MS);
  };

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(...this.listeners, ...this.folders.values()).dispose();
  }
}

/** A job's inputs but for the dataset's own files, which may be thousands and have a stamp of their own. */
export function stampsBeside(data: string, stamps: FileStamps): FileStamps {
  const isData = hasWildcard(data) && !existsSync(data) ? globMatcher(data.replaceAll(sep, "/")) : undefined;
  const isBeside = (path: string): boolean => !(isData?.(path.replaceAll(sep, "/")) ?? isSamePath(path, data));
  return Object.fromEntries(Object.entries(stamps).filter(([path]) => isBeside(path) && !path.startsWith(data + sep)));
}
