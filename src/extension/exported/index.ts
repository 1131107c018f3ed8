import * as vscode from "vscode";
import { GGUF_VIEW_TYPE } from "../../contracts/model-view";
import type { Services } from "../services";
import { restorePanels } from "../webview";

/** A file or a folder, or an item of the tree. */
type Target = vscode.Uri | { bundle: string } | { tokenizer: string } | undefined;

const modelOf = (target: Target): string | undefined =>
  target instanceof vscode.Uri ? target.fsPath : target && ("bundle" in target ? target.bundle : target.tokenizer);

export function register(services: Services): void {
  services.command("tokenloom.checkModel", async (target: Target) =>
    (await import("./open")).checkModel(services, modelOf(target)),
  );
  services.command("tokenloom.showModel", async (target: Target) =>
    (await import("./open")).showModel(services, modelOf(target) as string),
  );
  const show = async (model: string, panel: vscode.WebviewPanel): Promise<void> =>
    void new (await import("./page")).ModelPage(services, model, panel);
  restorePanels<{ model: string }>(services, "tokenloom.model", (panel, { model }) => show(model, panel));

  const provider: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri) => ({ uri, dispose: () => {} }),
    resolveCustomEditor: ({ uri }, panel) => show(uri.fsPath, panel),
  };
  const options = { webviewOptions: { enableFindWidget: true, retainContextWhenHidden: true } };
  services.context.subscriptions.push(vscode.window.registerCustomEditorProvider(GGUF_VIEW_TYPE, provider, options));
}
