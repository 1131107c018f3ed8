import * as vscode from "vscode";
import { orCancel } from "../failures";
import { HUB_TOKEN_SECRET } from "../jobs";
import { offerNext } from "../notify";
import type { Services } from "../services";
import { type DatasetTarget, labelOf, selectedRefs } from "./ref";
import { followRenames } from "./renames";
import { showModelInStatusBar } from "./status-bar";

export function register(services: Services): void {
  const { command, context, datasets, projects, guard, log } = services;
  showModelInStatusBar(services);
  context.subscriptions.push(vscode.workspace.onDidRenameFiles((event) => guard(() => followRenames(services, event))));
  command("tokenloom.chooseModel", async () => (await import("./edit-settings")).editWorkspaceSettings(services));
  command("tokenloom.editDatasetSettings", async (target: DatasetTarget) =>
    (await import("./edit-settings")).editDatasetSettings(services, await datasets.resolveTraining(target)),
  );
  command("tokenloom.chooseTokenizer", async (target: DatasetTarget, selection?: unknown) => {
    const selected = selectedRefs(selection);
    const refs = selected.length > 0 ? selected : [await datasets.resolve(target)];
    // The first choice is the workspace's. A later one sets these datasets apart from it.
    const shared = await datasets.shared(projects.folderFor(refs[0].data));
    if (shared.tokenizer === undefined) return datasets.chooseTokenizer(...refs);
    const title = `Tokenizer for ${refs.map(labelOf).join(", ")}`;
    const tokenizer = (await datasets.pickTokenizer(title, (await datasets.settings(refs[0])).tokenizer)) ?? null;
    for (const ref of refs)
      await datasets.update(ref, { tokenizer: tokenizer === shared.tokenizer ? undefined : tokenizer });
  });
  command("tokenloom.mapColumns", async (target: DatasetTarget) =>
    datasets.chooseMapping(await datasets.resolve(target)),
  );
  command("tokenloom.showLog", () => log.show());
  command("tokenloom.setHubToken", async () => {
    const typed = await vscode.window.showInputBox({
      title: "Hugging Face Access Token",
      prompt: "A token with read access, for gated and private repositories. Leave it empty to remove the stored one.",
      password: true,
      ignoreFocusOut: true,
    });
    const token = orCancel(typed).trim();
    await (token ? context.secrets.store(HUB_TOKEN_SECRET, token) : context.secrets.delete(HUB_TOKEN_SECRET));
    offerNext(
      token ? "The token is in VS Code's secret storage, and is sent only to the Hub." : "The token is removed.",
    );
  });
}
