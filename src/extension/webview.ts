import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { CancelledError, InputError } from "../contracts/errors";
import type { Action } from "../contracts/problem";
import { fromStore, type Stored } from "../contracts/stored";
import type { Handlers, ViewReply, ViewRequest } from "../contracts/view";
import { datasetOfPanel } from "./datasets/pick-dataset";
import { failureText, logFailure } from "./failures";
import type { Services } from "./services";

export interface View<Event> {
  /** Does nothing once the panel is closed. */
  post(event: Event): void;
  /** Aborts with a `CancelledError` when the panel closes. */
  signal: AbortSignal;
  /** Disposes of these when the panel closes. */
  own(...disposables: vscode.Disposable[]): void;
}

/**
 * Fills a panel (new, restored or a custom editor's) with the page of `webview/NAME`. The page may load nothing but
 * its own script and styles.
 */
export function attachView<Requests, Event>(
  services: Services,
  panel: vscode.WebviewPanel,
  name: string,
  handlers: Handlers<Requests>,
): View<Event> {
  const { webview } = panel;
  const folder = vscode.Uri.joinPath(services.context.extensionUri, "dist", "webview");
  const address = (extension: string): vscode.Uri =>
    webview.asWebviewUri(vscode.Uri.joinPath(folder, name + extension));
  // The toolkit reads the nonce from a meta element, for a style element that it probes the browser with.
  const nonce = randomUUID();
  const closed = new AbortController();
  const post = (message: Event | ViewReply): void => void (closed.signal.aborted || webview.postMessage(message));
  const own = (...disposables: vscode.Disposable[]): void =>
    void panel.onDidDispose(() => vscode.Disposable.from(...disposables).dispose());
  const all: Record<string, (argument: never) => unknown> = {
    takeAction: (action: Action) =>
      vscode.commands.executeCommand("tokenloom.takeAction", action, { dataset: datasetOfPanel(panel) }),
    ...handlers,
    fault: (message: string) => services.log.error(`In the ${name} view: ${message}`),
  };
  const answer = async ({ name, argument, id }: ViewRequest): Promise<unknown> => {
    const work = (): unknown => all[name](argument as never);
    if (id === undefined) return services.guard(work);
    try {
      return post({ type: "reply", id, value: await work() });
    } catch (error) {
      logFailure(error, services.log);
      const problem = error instanceof InputError ? error.problem : undefined;
      const isCancelled = error instanceof CancelledError;
      return post({ type: "reply", id, failure: failureText(error), problem, isCancelled });
    }
  };
  own(webview.onDidReceiveMessage(answer), { dispose: () => closed.abort(new CancelledError()) });
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [folder] };
  webview.html = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource} 'nonce-${nonce}'; font-src data:; img-src data:">
<meta property="csp-nonce" content="${nonce}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tokenloom</title>
<link rel="stylesheet" href="${address(".css")}">
</head>
<body data-view="${name}"><script nonce="${nonce}" src="${address(".js")}"></script></body>
</html>`;
  return { post, own, signal: closed.signal };
}

/** Brings the panels of a type back after a reload. One whose saved state is gone or of another format closes. */
export function restorePanels<State>(
  { context }: Services,
  viewType: `tokenloom.${string}`,
  restore: (panel: vscode.WebviewPanel, state: State) => unknown,
): void {
  const deserializeWebviewPanel = async (panel: vscode.WebviewPanel, stored?: Stored<State>): Promise<void> => {
    const state = fromStore(stored);
    await (state ? restore(panel, state) : panel.dispose());
  };
  context.subscriptions.push(vscode.window.registerWebviewPanelSerializer(viewType, { deserializeWebviewPanel }));
}

/** A new panel with the product's icon, to pass to `attachView`. */
export function createPanel(
  services: Services,
  viewType: `tokenloom.${string}`,
  title: string,
  where: Parameters<typeof vscode.window.createWebviewPanel>[2] = vscode.ViewColumn.Active,
): vscode.WebviewPanel {
  const options = { enableFindWidget: true, retainContextWhenHidden: true };
  const panel = vscode.window.createWebviewPanel(viewType, title, where, options);
  panel.iconPath = vscode.Uri.joinPath(services.context.extensionUri, "media", "icon.svg");
  return panel;
}
