import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { ViewFault } from "../contracts/view";
import type { Services } from "./services";

export interface View<ToView> {
  /** Does nothing once the panel is closed. */
  post(message: ToView): void;
  /** Aborts when the panel closes. */
  signal: AbortSignal;
}

/**
 * Fills a panel (new, restored or a custom editor's) with the page of `webview/NAME`. The page may load nothing but
 * its own script and styles. A failure of `onMessage` is reported like a command's.
 */
export function attachView<ToView, FromView extends { type: string }>(
  services: Services,
  panel: vscode.WebviewPanel,
  name: string,
  onMessage: (message: FromView) => unknown,
): View<ToView> {
  const { webview } = panel;
  const folder = vscode.Uri.joinPath(services.context.extensionUri, "dist", "webview");
  const address = (extension: string): vscode.Uri =>
    webview.asWebviewUri(vscode.Uri.joinPath(folder, name + extension));
  // The toolkit reads the nonce from a meta element, for a style element that it probes the browser with.
  const nonce = randomUUID();
  const closed = new AbortController();
  const listener = webview.onDidReceiveMessage((message: FromView | ViewFault) => {
    if (message.type === "view-fault") services.log.error(`In the ${name} view: ${(message as ViewFault).message}`);
    else void services.guard(() => onMessage(message as FromView));
  });
  panel.onDidDispose(() => {
    listener.dispose();
    closed.abort();
  });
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
  return { post: (message) => void (closed.signal.aborted || webview.postMessage(message)), signal: closed.signal };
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
