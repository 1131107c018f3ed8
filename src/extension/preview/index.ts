import * as vscode from "vscode";
import type { PreviewViewState } from "../../contracts/preview-view";
import type { Services } from "../services";
import { restorePanels } from "../webview";
import { InlineCounts } from "./inline-counts";
import type { PreviewPanel } from "./panel";
import type { SelectionCount } from "./selection-count";
import type { PreviewTarget } from "./subject";

const PLACE_KEY = "inlineCountsPlace";

export function register(services: Services): void {
  const { command, context, memory } = services;
  let panel: PreviewPanel | undefined;
  let selection: SelectionCount | undefined;
  context.subscriptions.push(new InlineCounts(services), { dispose: () => selection?.dispose() });

  command("tokenloom.previewTemplate", async (target: PreviewTarget) => {
    const [{ PreviewPanel }, { subjectOf }] = await Promise.all([import("./panel"), import("./subject")]);
    const subject = await subjectOf(target, services);
    if (!subject) return;
    if (panel?.isOpen) panel.show(subject);
    else panel = new PreviewPanel(services, subject);
  });
  restorePanels(services, "tokenloom.preview", async (restored, state: PreviewViewState) => {
    const [{ PreviewPanel }, { restoredSubject }] = await Promise.all([import("./panel"), import("./subject")]);
    const subject = await restoredSubject(state.subject);
    if (panel?.isOpen) restored.dispose();
    else panel = new PreviewPanel(services, subject, restored);
  });
  command("tokenloom.countSelection", async (options?: { chooseTokenizer?: boolean }) => {
    const { SelectionCount } = await import("./selection-count");
    selection ??= new SelectionCount(services);
    await selection.show(options?.chooseTokenizer === true);
  });
  command("tokenloom.toggleInlineCounts", async () => {
    const settings = vscode.workspace.getConfiguration("tokenloom");
    const [place, isOwn] = [
      settings.get("inlineCounts"),
      settings.inspect("inlineCounts")?.workspaceValue === undefined,
    ];
    if (place !== "off") await memory.set(PLACE_KEY, place);
    await settings.update("inlineCounts", place === "off" ? (memory.get(PLACE_KEY) ?? "start") : "off", isOwn);
  });
}
