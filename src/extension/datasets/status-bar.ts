import * as vscode from "vscode";
import { isYaml } from "../../contracts/file-names";
import { formatNumber } from "../../contracts/wording";
import { withoutIcons } from "../notify";
import { holdsRows } from "../preview/documents";
import { latestOnly } from "../preview/latest";
import type { Services } from "../services";
import { activeDataset, openConfigFound } from "./pick-dataset";
import { configOf, labelOf, modelLabel } from "./ref";

/** The model, trainer and length that the open dataset is counted with, or else the workspace's. */
export function showModelInStatusBar({ context, datasets, projects, guard }: Services): void {
  const item = vscode.window.createStatusBarItem("tokenloom.model", vscode.StatusBarAlignment.Right, 100);
  item.name = "Tokenloom Model";
  item.command = "tokenloom.chooseModel";

  async function draw(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    const ref = document && !holdsRows(document) && !isYaml(document.uri.path) ? undefined : activeDataset();
    const folder = projects.folderFor(ref?.data);
    const settings = ref ? await datasets.settings(ref) : await datasets.shared(folder);
    const { problem } = await projects.of(folder);
    if (!ref && !problem && Object.keys(settings).length === 0) return item.hide();
    const isOwn = ref && (configOf(ref) || Object.keys(await datasets.own(ref)).some((name) => name !== "map"));
    const isUnchosen = settings.tokenizer === undefined && settings.trainerConfig === undefined;
    const facts = [modelLabel(settings), settings.maxLength && formatNumber(settings.maxLength)];
    item.text = `$(${problem || isUnchosen ? "warning" : "symbol-key"}) ${withoutIcons(facts.filter(Boolean).join(" · "))}`;
    item.tooltip = problem
      ? "tokenloom.json has an error, so some of its settings may be missing."
      : isUnchosen
        ? "No model is chosen, so the built-in tokenizer stands in. Click to choose yours."
        : `The model, trainer and maximum length of ${ref && isOwn ? labelOf(ref) : "the workspace"}. Click to change.`;
    item.show();
  }

  const redraw = latestOnly(() => guard(draw));
  const { onDidChangeTabs, onDidChangeTabGroups } = vscode.window.tabGroups;
  const events = [onDidChangeTabs, onDidChangeTabGroups, vscode.window.onDidChangeActiveTextEditor];
  context.subscriptions.push(
    item,
    ...[...events, openConfigFound.event, datasets.onDidChange, projects.onDidChange].map((event) => event(redraw)),
  );
  redraw();
}
