import * as vscode from "vscode";
import { CancelledError, messageOf } from "../contracts/errors";

export type NextStep = { title: string } & ({ command: string; args?: unknown[] } | { run(): unknown });

/** VS Code turns `[words](command:…)` in notifications and prompts into a link, even where the words are a user's. */
export const withoutLinks = (text: string): string => text.replaceAll("](", "]\u200b(");

/** VS Code draws `$(name)` in a Quick Pick as an icon. */
export const withoutIcons = (text: string): string => text.replaceAll("$(", "$\u200b(");

const SHOW_LOG = { title: "Show Log", command: "tokenloom.showLog" };

const SHOW_MESSAGE = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

/** Says how something ended, with a button for each next step. It does not wait for the user. */
export function offerNext(message: string, steps: NextStep[] = [], severity: keyof typeof SHOW_MESSAGE = "info"): void {
  const take = async (): Promise<void> => {
    const title = await SHOW_MESSAGE[severity](withoutLinks(message), ...steps.map((step) => step.title));
    const step = steps.find((candidate) => candidate.title === title);
    if (step) await ("run" in step ? step.run() : vscode.commands.executeCommand(step.command, ...(step.args ?? [])));
  };
  take().catch((error) => error instanceof CancelledError || offerNext(messageOf(error), [SHOW_LOG], "error"));
}
