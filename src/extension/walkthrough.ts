import { cp } from "node:fs/promises";
import { join } from "node:path";
import * as vscode from "vscode";
import type { Services } from "./services";

/** What each step of the walkthrough runs, and on which sample. */
const STEPS: Record<string, { command: string; sample: string }> = {
  statistics: { command: "computeStatistics", sample: "chat.jsonl" },
  preview: { command: "previewTemplate", sample: "chat.jsonl" },
  check: { command: "checkDataset", sample: "faulty.jsonl" },
  train: { command: "trainTokenizer", sample: "corpus.jsonl" },
  pairs: { command: "buildPairs", sample: "comparisons.jsonl" },
};

export function register({ command, context, datasets }: Services): void {
  command("tokenloom.getStarted", () =>
    vscode.commands.executeCommand("workbench.action.openWalkthrough", `${context.extension.id}#start`, false),
  );
  command("tokenloom.trySample", async (name: string) => {
    // A copy, because jobs write beside their data and the extension's own folder goes away with each update.
    const folder = join(context.globalStorageUri.fsPath, "samples");
    await cp(context.asAbsolutePath("samples"), folder, { recursive: true, force: false });
    const ref = { data: join(folder, STEPS[name].sample) };
    if (!(await datasets.options(ref)).tokenizer) await datasets.update(ref, { tokenizer: null });
    await vscode.commands.executeCommand("setContext", `tokenloom.tried.${name}`, true);
    await vscode.commands.executeCommand(`tokenloom.${STEPS[name].command}`, vscode.Uri.file(ref.data));
  });
}
