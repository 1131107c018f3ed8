import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, parse, resolve } from "node:path";
import * as vscode from "vscode";
import { COMPRESSED } from "../contracts/file-names";
import { toStored } from "../project/paths";
import { labelOf } from "./datasets/ref";
import { orCancel } from "./failures";
import { editorSpelling } from "./paths";

/** The folder that a typed path counts from. */
export function baseFolder(near?: string): string {
  const folder = near && isAbsolute(near) ? vscode.workspace.getWorkspaceFolder(vscode.Uri.file(near)) : undefined;
  return (folder ?? vscode.workspace.workspaceFolders?.[0])?.uri.fsPath ?? homedir();
}

/** A path beside a dataset: `data/chat.jsonl.gz` and `.clean.jsonl` give `data/chat.clean.jsonl`. */
export function besideData(data: string, suffix: string): string {
  const stem = parse(basename(labelOf({ data })).replace(COMPRESSED, "")).name.replace(/[*?{}[\]:]/g, "") || "dataset";
  return join(isAbsolute(data) && existsSync(data) ? dirname(data) : baseFolder(data), stem + suffix);
}

export interface OutputRequest {
  title: string;
  suggested: string;
  /** What is wrong with a path, such as an ending that names another format. */
  faultOf?(path: string): string | undefined;
}

export async function askPath({
  title,
  prompt,
  suggested,
  faultOf,
}: OutputRequest & { prompt: string }): Promise<string> {
  const base = baseFolder(suggested);
  const value = toStored(suggested, base).replace(/^\.\//, "");
  const pathOf = (typed: string): string =>
    editorSpelling(
      resolve(
        base,
        typed
          .trim()
          .replace(/^"(.*)"$/, "$1")
          .replace(/^~(?=$|[\\/])/, homedir()),
      ),
    );
  const typed = await vscode.window.showInputBox({
    title,
    prompt: `${prompt} Type a path from the workspace folder, or a full path.`,
    value,
    valueSelection: [value.length - basename(value).length, value.length - parse(value).ext.length],
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? faultOf?.(pathOf(text)) : "Type a path."),
  });
  return pathOf(orCancel(typed));
}

/**
 * Asks where a file or folder should go. The answer spreads into a job's options. Only the job knows all that it would
 * replace there, so that question comes later, from `confirmReplace`.
 */
export async function chooseOutput(request: OutputRequest): Promise<{ out: string }> {
  return { out: await askPath({ ...request, prompt: "Where to write?" }) };
}

/** Refuses a name that promises another format than the one that is written. */
export const endingIn =
  (...endings: string[]) =>
  (path: string): string | undefined =>
    endings.some((ending) => path.toLowerCase().endsWith(ending))
      ? undefined
      : `End the name in ${endings.join(" or ")}, which is the format that you chose.`;

/** The one question before anything is replaced. It names every file, and a yes covers no other. */
export async function confirmReplace(paths: string[]): Promise<boolean> {
  const ask = async (question: string, detail: string, button: string): Promise<boolean> =>
    (await vscode.window.showWarningMessage(question, { modal: true, detail }, button)) === button;
  const [first] = paths;
  const list = paths.map((path) => vscode.workspace.asRelativePath(path)).join("\n");
  if (paths.length > 1) {
    const question = `${paths.length} files exist already. Do you want to replace them?`;
    return ask(question, `What they hold now will be lost:\n${list}`, "Replace");
  }
  if (statSync(first, { throwIfNoEntry: false })?.isDirectory()) {
    const question = `"${basename(first)}" holds other files. Do you want to write there?`;
    return ask(question, `The files in ${list} stay as they are.`, "Write There");
  }
  const question = `"${basename(first)}" exists already. Do you want to replace it?`;
  return ask(question, `What ${list} holds now will be lost.`, "Replace");
}
