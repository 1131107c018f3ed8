import { basename } from "node:path";
import * as vscode from "vscode";
import { isRemote } from "../../contracts/address";
import type { DatasetRef } from "../../contracts/project";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import { separator } from "../separator";
import { showPick } from "../show-pick";
import { labelOf, placeOf } from "./ref";

const DATA_FILE = /\.(jsonl|ndjson|json|parquet|arrow|csv|tsv|txt|xlsx)(\.(gz|zst|xz|bz2|zip))?$/i;
const SETTINGS_FILE = /^(package|tsconfig|tokenloom|tokenizer|settings|launch|tasks|requirements|config\.)/i;

/** The datasets of panels that have no file of their own. */
const panelDatasets = new Map<vscode.WebviewPanel, () => DatasetRef | undefined>();

/** The open files that are known to be trainers' configs. */
export const openConfigFiles = new Set<string>();
export const openConfigFound = new vscode.EventEmitter<void>();

/** Makes commands from the palette mean this dataset while the panel is the active editor. */
export function showsDataset(panel: vscode.WebviewPanel, dataset: () => DatasetRef | undefined): void {
  panelDatasets.set(panel, dataset);
  panel.onDidDispose(() => panelDatasets.delete(panel));
}

export const datasetOfPanel = (panel: vscode.WebviewPanel): DatasetRef | undefined => panelDatasets.get(panel)?.();

export function activeDataset(): DatasetRef | undefined {
  for (const [panel, dataset] of panelDatasets) if (panel.active) return dataset();
  // The tab, and not the text editor: a large file or a custom editor has none.
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (!(input instanceof vscode.TabInputText || input instanceof vscode.TabInputCustom)) return undefined;
  const name = basename(input.uri.fsPath);
  const isData = DATA_FILE.test(name) && !(/\.(json|txt)$/i.test(name) && SETTINGS_FILE.test(name));
  return input.uri.scheme === "file" && (isData || openConfigFiles.has(input.uri.fsPath))
    ? { data: input.uri.fsPath }
    : undefined;
}

export function datasetItem(ref: DatasetRef): vscode.QuickPickItem & { ref: DatasetRef } {
  const icon = isRemote(ref.data) ? "cloud" : "database";
  return { label: `$(${icon}) ${withoutIcons(labelOf(ref))}`, description: withoutIcons(placeOf(ref.data)), ref };
}

/** Offers the known datasets, then the disk and the Hub. */
export async function pickDataset(known: DatasetRef[], title = "Choose a Dataset"): Promise<DatasetRef> {
  const items: (vscode.QuickPickItem & { ref?: DatasetRef; ask?(): Promise<DatasetRef> })[] = [
    ...known.map(datasetItem),
    separator(""),
    { label: "$(file) File…", description: "JSONL, JSON, Parquet, Arrow, CSV or text", ask: () => browse(false) },
    { label: "$(folder) Folder…", description: "Shards, or a dataset saved by save_to_disk", ask: () => browse(true) },
    { label: "$(cloud-download) Hub Dataset or URL…", description: "Read without a full download", ask: askAddress },
  ];
  const { ref, ask } = orCancel(await showPick(items, { title, matchOnDescription: true }));
  return orCancel(ref ?? (await ask?.()));
}

async function browse(folder: boolean): Promise<DatasetRef> {
  const options = { title: "Choose a Dataset", openLabel: "Choose", canSelectFiles: !folder, canSelectFolders: folder };
  return { data: orCancel(await vscode.window.showOpenDialog(options))[0].fsPath };
}

async function askAddress(): Promise<DatasetRef> {
  const ask = async (options: vscode.InputBoxOptions): Promise<string> =>
    orCancel(
      await vscode.window.showInputBox({ title: "Hub Dataset or URL", ignoreFocusOut: true, ...options }),
    ).trim();
  const typed = await ask({
    prompt: "A dataset's id on the Hub, or the address of a file.",
    placeHolder: "OWNER/NAME or https://…",
    validateInput: (text) =>
      isRemote(text.trim()) || /^[\w.-]+\/[\w.-]+$/.test(text.trim()) ? undefined : "Type OWNER/NAME or an address.",
  });
  const id = typed.replace(/^https:\/\/huggingface\.co\/datasets\/([\w.-]+\/[\w.-]+)\/?$/, "$1");
  if (/^https?:/i.test(id)) return { data: id };
  const config = await ask({ prompt: "The config, or nothing for the default one." });
  const split = await ask({ prompt: "The split, or nothing for train." });
  return {
    data: isRemote(id) ? id : `hf://datasets/${id}`,
    ...(config ? { config } : {}),
    ...(split ? { split } : {}),
  };
}
