import { cp } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import type { Services } from "./services";

const WALKTHROUGH_LOADING_IN_MS = 500;

/** What each step of the walkthrough runs, and on which sample. */
const STEPS: Record<string, { command: string; sample: string }> = {
  statistics: { command: "computeStatistics", sample: "chat.jsonl" },
  preview: { command: "previewTemplate", sample: "chat.jsonl" },
  check: { command: "checkDataset", sample: "faulty.jsonl" },
  train: { command: "trainTokenizer", sample: "corpus.jsonl" },
  pairs: { command: "buildPairs", sample: "comparisons.jsonl" },
};

const { executeCommand } = vscode.commands;

export function register({ command, context, datasets }: Services): void {
  command("tokenloom.getStarted", async () => {
    const open = (): Thenable<void> =>
      executeCommand("workbench.action.openWalkthrough", `${context.extension.id}#start`, false);
    await open();
    // In a new window VS Code may not know the walkthrough yet, and then shows its own. The command does not wait.
    await setTimeout(WALKTHROUGH_LOADING_IN_MS);
    await open();
  });
  command("tokenloom.trySample", async (name: string) => {
    // A copy, because jobs write beside their data and the extension's own folder goes away with each update.
    const folder = join(context.globalStorageUri.fsPath, "samples");
    await cp(context.asAbsolutePath("samples"), folder, { recursive: true, force: false });
    const ref = { data: join(folder, STEPS[name].sample) };
    if ((await datasets.settings(ref)).tokenizer === undefined) await datasets.update(ref, { tokenizer: null });
    // The walkthrough stays in sight, in its own group.
    const { all } = vscode.window.tabGroups;
    await executeCommand(all.length > 1 ? "workbench.action.focusLastEditorGroup" : "workbench.action.newGroupRight");
    if (name === "check") await vscode.window.showTextDocument(vscode.Uri.file(ref.data));
    if (await executeCommand(`tokenloom.${STEPS[name].command}`, vscode.Uri.file(ref.data)))
      await executeCommand("setContext", `tokenloom.tried.${name}`, true);
  });
}
