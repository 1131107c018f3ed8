import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, parse, resolve } from "node:path";
import * as vscode from "vscode";
import { toStored } from "../project/paths";
import { labelOf } from "./datasets/ref";
import { orCancel } from "./failures";

/** The folder that a typed path counts from. */
export function baseFolder(near?: string): string {
  const folder = near && isAbsolute(near) ? vscode.workspace.getWorkspaceFolder(vscode.Uri.file(near)) : undefined;
  return (folder ?? vscode.workspace.workspaceFolders?.[0])?.uri.fsPath ?? homedir();
}

/** A path beside a dataset: `data/chat.jsonl.gz` and `.clean.jsonl` give `data/chat.clean.jsonl`. */
export function besideData(data: string, suffix: string): string {
  const stem =
    parse(basename(labelOf({ data })).replace(/\.(gz|zst)$/i, "")).name.replace(/[*?{}[\]:]/g, "") || "dataset";
  return join(isAbsolute(data) && existsSync(data) ? dirname(data) : baseFolder(data), stem + suffix);
}

/** Asks where a file or folder should go, and before replacing one. The answer spreads into a job's options. */
export async function chooseOutput(request: {
  title: string;
  suggested: string;
}): Promise<{ out: string; force: boolean }> {
  const base = baseFolder(request.suggested);
  const value = toStored(request.suggested, base).replace(/^\.\//, "");
  const pathOf = (typed: string): string => resolve(base, typed.trim().replace(/^~(?=$|[\\/])/, homedir()));
  const typed = await vscode.window.showInputBox({
    title: request.title,
    prompt: "Where to write: a path from the workspace folder, or a full path.",
    value,
    valueSelection: [value.length - basename(value).length, value.length - parse(value).ext.length],
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? undefined : "Type a path."),
  });
  const out = pathOf(orCancel(typed));
  const force = existsSync(out);
  if (force) await confirmReplace(out);
  return { out, force };
}

export async function confirmReplace(path: string): Promise<void> {
  const question = `"${basename(path)}" exists already. Do you want to replace it?`;
  const detail = `What ${path} holds now will be lost.`;
  orCancel(await vscode.window.showWarningMessage(question, { modal: true, detail }, "Replace"));
}
