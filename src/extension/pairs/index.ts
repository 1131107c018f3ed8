import * as vscode from "vscode";
import type { PairsBuild } from "../../contracts/pairs-view";
import { fromStore, type Stored } from "../../contracts/stored";
import type { DatasetTarget } from "../datasets/ref";
import type { Services } from "../services";

export function register(services: Services): void {
  services.command("tokenloom.buildPairs", async (target: DatasetTarget) =>
    (await import("./commands")).buildPairs(services, target),
  );
  services.command("tokenloom.reviewPairs", async (target: DatasetTarget) =>
    (await import("./commands")).reviewPairs(services, target),
  );
  services.context.subscriptions.push(
    vscode.window.registerWebviewPanelSerializer("tokenloom.pairs", {
      async deserializeWebviewPanel(panel, stored: Stored<PairsBuild> | undefined) {
        const build = fromStore(stored);
        if (build?.report.format_version === 1) (await import("./panel")).restorePanel(services, panel, build);
        else panel.dispose();
      },
    }),
  );
}
