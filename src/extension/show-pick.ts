import * as vscode from "vscode";

/** A Quick Pick that stays open when the focus leaves. A view takes the focus back between two picks, and that would close the second. */
export const showPick = ((
  items: vscode.QuickPickItem[],
  options?: vscode.QuickPickOptions,
  token?: vscode.CancellationToken,
) =>
  vscode.window.showQuickPick(
    items,
    { ignoreFocusOut: true, ...options },
    token,
  )) as typeof vscode.window.showQuickPick;
