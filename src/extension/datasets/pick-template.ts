import { basename } from "node:path";
import * as vscode from "vscode";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import { showPick } from "../show-pick";
import { placeOf } from "./ref";

const MOST_FILES = 200;

/** Gives a file, or `undefined` for the tokenizer's own template. */
export async function pickTemplate(title: string): Promise<string | undefined> {
  const files = await vscode.workspace.findFiles("**/*.jinja", "**/{node_modules,.venv,venv}/**", MOST_FILES);
  const items: (vscode.QuickPickItem & { path?: string; browses?: boolean })[] = [
    { label: "$(symbol-key) The tokenizer's own template" },
    ...files
      .map(({ fsPath }) => fsPath)
      .sort()
      .map((path) => ({
        label: `$(file-code) ${withoutIcons(basename(path))}`,
        description: withoutIcons(placeOf(path)),
        path,
      })),
    {
      label: "$(folder-opened) File on Disk…",
      description: "A .jinja, .json or .gguf file",
      alwaysShow: true,
      browses: true,
    },
  ];
  const { path, browses } = orCancel(await showPick(items, { title, matchOnDescription: true }));
  if (!browses) return path;
  const filters = { "Chat templates": ["jinja", "json", "gguf"] };
  return orCancel(await vscode.window.showOpenDialog({ title, openLabel: "Choose", filters }))[0].fsPath;
}
