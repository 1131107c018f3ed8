import { stat } from "node:fs/promises";
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { isPacked, isYaml } from "../contracts/file-names";
import type { Position } from "../contracts/problem";
import { LARGEST_DOCUMENT_IN_BYTES } from "./files";

/**
 * Shows the line in the text editor. Where that cannot be (a large, packed or remote file), it shows the row in the
 * row browser, with the given dataset's options.
 */
export async function openPosition(at: Position, dataset: object = { data: at.file }): Promise<void> {
  const file = isAbsolute(at.file) ? await stat(at.file).catch(() => undefined) : undefined;
  const isText = file?.isFile() && file.size < LARGEST_DOCUMENT_IN_BYTES && !isPacked(at.file);
  if (at.line === undefined || !isText) {
    const { data = "" } = dataset as { data?: string };
    const inConfig = isYaml(data) && !isYaml(at.file) && { data: at.file, ofConfig: data };
    await vscode.commands.executeCommand("tokenloom.browseRows", { ...dataset, ...inConfig, row: at.row });
    return;
  }
  const selection = new vscode.Range(at.line - 1, 0, at.line - 1, 0);
  await vscode.window.showTextDocument(vscode.Uri.file(at.file), { selection });
}
