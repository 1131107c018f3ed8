// Quick Picks of the files near a model.

import { basename, dirname, relative, sep } from "node:path";
import * as vscode from "vscode";
import { placeOf } from "../datasets/ref";
import { FILE_PATTERNS, isSkipped } from "../discovery";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import { showPick } from "../show-pick";

interface FileRequest {
  title: string;
  placeHolder: string;
  pattern: string;
  /** Files closer to this one come first. */
  near?: string;
  /** Another way to choose, beside the file dialog. */
  other?: { label: string; choose(): Promise<string> };
}

/** The parts of an extracted bundle have the names of its entries. */
export const MODELS = "**/{*.tflite,TF_LITE_*}";

export async function pickFile({ title, placeHolder, pattern, near, other }: FileRequest): Promise<string> {
  const folder = near && dirname(near);
  const searches = [pattern, ...(folder ? [new vscode.RelativePattern(folder, basename(pattern))] : [])];
  const steps = (path: string): number => (folder ? relative(folder, path).split(sep).length : 0);
  const browse = async (): Promise<string> => {
    const defaultUri = folder ? vscode.Uri.file(folder) : undefined;
    return orCancel(await vscode.window.showOpenDialog({ title: placeHolder, openLabel: "Choose", defaultUri }))[0]
      .fsPath;
  };
  const items = Promise.all(
    searches.map((search) => vscode.workspace.findFiles(search, "**/node_modules/**", 500)),
  ).then((found) => [
    ...[...new Set(found.flat().map(({ fsPath }) => fsPath))]
      .filter((path) => !isSkipped(path))
      .sort((a, b) => steps(a) - steps(b) || a.localeCompare(b))
      .map((path) => ({
        label: `$(file-binary) ${withoutIcons(basename(path))}`,
        description: withoutIcons(placeOf(path)),
        choose: async () => path,
      })),
    { label: "$(folder-opened) File on Disk…", alwaysShow: true, choose: browse },
    ...(other ? [{ ...other, alwaysShow: true }] : []),
  ]);
  const options = { title, placeHolder, matchOnDescription: true };
  return orCancel(await showPick(items, options)).choose();
}

/** The bundle in the active tab, where that is what the user means, or else a pick. */
export async function chooseBundle(preferActive: boolean): Promise<string> {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (preferActive && input instanceof vscode.TabInputCustom && /\.(task|litertlm)$/i.test(input.uri.path)) {
    return input.uri.fsPath;
  }
  return pickFile({
    title: "Choose a Bundle",
    placeHolder: "Choose a .task or .litertlm",
    pattern: FILE_PATTERNS.bundles,
  });
}
