import * as vscode from "vscode";
import { VIEW_TYPE } from "../../contracts/bundle-view";
import type { Services } from "../services";

/** A file, or an item of the tree. */
type Target = vscode.Uri | { bundle: string } | undefined;

const pathOf = (target: Target): string | undefined => (target instanceof vscode.Uri ? target.fsPath : target?.bundle);

export function register(services: Services): void {
  const onBundle = (id: `tokenloom.${string}`, action: "open" | "extract" | "rebuild" | "convert"): void =>
    services.command(id, async (target: Target) => {
      const [actions, { chooseBundle }] = await Promise.all([import("./actions"), import("./pick-files")]);
      return actions[action](services, pathOf(target) ?? (await chooseBundle(action !== "open")));
    });
  onBundle("tokenloom.inspectBundle", "open");
  onBundle("tokenloom.extractBundle", "extract");
  onBundle("tokenloom.rebuildBundle", "rebuild");
  onBundle("tokenloom.convertBundle", "convert");
  services.command("tokenloom.buildBundle", async (target: Target) =>
    (await import("./actions")).build(services, target instanceof vscode.Uri ? target.fsPath : undefined),
  );

  const provider: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri) => ({ uri, dispose: () => {} }),
    resolveCustomEditor: async ({ uri }, panel) => (await import("./editor")).showBundle(services, uri, panel),
  };
  const options = { webviewOptions: { enableFindWidget: true, retainContextWhenHidden: true } };
  services.context.subscriptions.push(vscode.window.registerCustomEditorProvider(VIEW_TYPE, provider, options));
}
