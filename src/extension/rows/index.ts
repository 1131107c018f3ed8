import * as vscode from "vscode";
import type { RowsViewState } from "../../contracts/rows-view";
import { type DatasetTarget, presetOf } from "../datasets/ref";
import type { Services } from "../services";
import { restorePanels } from "../webview";
import type { BrowseTarget } from "./open";
import { BINARY_EDITOR, DATASET_PANEL, TEXT_EDITOR } from "./view-types";

export function register(services: Services): void {
  const browsers = (): Promise<typeof import("./open")> => import("./open");
  const provider: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri) => ({ uri, dispose: () => {} }),
    resolveCustomEditor: async ({ uri }, panel) =>
      void (await browsers()).attachBrowser(services, panel, { data: uri.fsPath }),
  };
  const options = { webviewOptions: { retainContextWhenHidden: true }, supportsMultipleEditorsPerDocument: true };
  services.context.subscriptions.push(
    ...[BINARY_EDITOR, TEXT_EDITOR].map((type) => vscode.window.registerCustomEditorProvider(type, provider, options)),
  );
  restorePanels(services, DATASET_PANEL, async (panel, { dataset }: RowsViewState) =>
    (await browsers()).attachBrowser(services, panel, dataset),
  );
  services.command("tokenloom.browseRows", async (target: BrowseTarget) =>
    (await browsers()).browseRows(services, target),
  );
  services.command("tokenloom.convertDataset", async (target: DatasetTarget, second?: unknown) =>
    (await import("./convert")).convertDataset(services, target, presetOf(second)),
  );
}
