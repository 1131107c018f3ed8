import * as vscode from "vscode";
import type { DatasetTarget } from "../datasets/ref";
import type { Services } from "../services";
import { InlineCounts } from "./inline-counts";
import type { PreviewPanel } from "./panel";
import type { SelectionCount } from "./selection-count";

export function register(services: Services): void {
  const { command, context } = services;
  let panel: PreviewPanel | undefined;
  let selection: SelectionCount | undefined;
  context.subscriptions.push(new InlineCounts(services), { dispose: () => selection?.dispose() });

  command("tokenloom.previewTemplate", async (target: DatasetTarget) => {
    const [{ PreviewPanel }, { subjectOf }] = await Promise.all([import("./panel"), import("./subject")]);
    const subject = await subjectOf(target, services);
    if (!subject) return;
    if (panel?.isOpen) panel.show(subject);
    else panel = new PreviewPanel(services, subject);
  });
  command("tokenloom.countSelection", async (options?: { chooseTokenizer?: boolean }) => {
    const { SelectionCount } = await import("./selection-count");
    selection ??= new SelectionCount(services);
    await selection.show(options?.chooseTokenizer === true);
  });
  command("tokenloom.editDatasetSettings", async (target: DatasetTarget) => {
    const { editDatasetSettings } = await import("./dataset-settings");
    await editDatasetSettings(services, await services.datasets.resolve(target));
  });
  command("tokenloom.toggleInlineCounts", () => {
    const settings = vscode.workspace.getConfiguration("tokenloom");
    const isOwn = settings.inspect("inlineCounts")?.workspaceValue === undefined;
    return settings.update("inlineCounts", settings.get("inlineCounts") === "off" ? "end" : "off", isOwn);
  });
}
