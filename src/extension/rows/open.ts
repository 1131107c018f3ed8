import { stat } from "node:fs/promises";
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import type { Measure } from "../../contracts/measures";
import type { DatasetRef } from "../../contracts/project";
import { ALL_ROWS, type RowMode } from "../../contracts/rows-view";
import type { DatasetOptions } from "../datasets/datasets";
import { type DatasetTarget, keyOf, labelOf } from "../datasets/ref";
import { saveEdits } from "../files";
import type { Services } from "../services";
import { createPanel } from "../webview";
import { type BrowseRequest, RowBrowser } from "./browser";
import { BINARY_EDITOR, DATASET_PANEL, TEXT_EDITOR } from "./view-types";

/** A dataset, which may come with the settings that its rows were counted under, and with the rows to show. */
export type BrowseTarget =
  | DatasetTarget
  | (DatasetOptions & {
      row?: number;
      mode?: RowMode;
      where?: string;
      lengths?: { measure: Measure; min?: number; max?: number };
    });

const browsers = new Set<RowBrowser>();
/** Requests whose editor VS Code has yet to resolve. */
const waiting = new Map<string, BrowseRequest>();

export function attachBrowser(services: Services, panel: vscode.WebviewPanel, ref: DatasetRef): void {
  const browser = new RowBrowser(services, panel, ref, waiting.get(keyOf(ref)));
  waiting.delete(keyOf(ref));
  browsers.add(browser);
  panel.onDidDispose(() => browsers.delete(browser));
}

export async function browseRows(services: Services, target: BrowseTarget): Promise<void> {
  const ref = await services.datasets.resolve(target);
  await saveEdits(ref.data);
  const request = requestOf(target);
  // The settings of a config as a whole name no dataset.
  if (request) Object.assign(request.settings, ref);
  const open = [...browsers].find((browser) => keyOf(browser.ref) === keyOf(ref));
  if (open) return open.reveal(request);
  if (request) waiting.set(keyOf(ref), request);
  const isFile =
    isAbsolute(ref.data) &&
    !ref.config &&
    !ref.split &&
    !ref.ofConfig &&
    (await stat(ref.data).catch(() => undefined))?.isFile();
  if (!isFile) return attachBrowser(services, createPanel(services, DATASET_PANEL, `Rows: ${labelOf(ref)}`), ref);
  const editor = /\.(parquet|arrow|feather|(jsonl?|ndjson|csv|tsv)\.(gz|zst|xz|bz2))$/i.test(ref.data)
    ? BINARY_EDITOR
    : TEXT_EDITOR;
  await vscode.commands.executeCommand("vscode.openWith", vscode.Uri.file(ref.data), editor, { preview: false });
}

function requestOf(target: BrowseTarget): BrowseRequest | undefined {
  if (!target || !("row" in target || "lengths" in target || "mode" in target)) return undefined;
  const { row, mode, lengths, where, ...settings } = target;
  return { settings, row, mode, query: { ...ALL_ROWS, ...lengths, where: row === undefined ? where : undefined } };
}
