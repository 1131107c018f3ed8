// The last Quick Pick before a job starts: one line starts it, and each other line changes a setting.
import * as vscode from "vscode";
import { CancelledError } from "../contracts/errors";
import { orCancel } from "./failures";

/** Picking a line that has no `change` accepts the values. */
export type ReviewItem<Values> = vscode.QuickPickItem & {
  change?(): Promise<Partial<Values> | undefined> | Partial<Values>;
};

export const separator = (label: string): vscode.QuickPickItem => ({ label, kind: vscode.QuickPickItemKind.Separator });

export async function reviewUntilAccepted<Values>(
  first: Values,
  itemsOf: (values: Values) => ReviewItem<Values>[],
  texts: { title: string; placeHolder: string },
): Promise<Values> {
  for (let values = first; ; ) {
    const { change } = orCancel(await vscode.window.showQuickPick(itemsOf(values), { ...texts, ignoreFocusOut: true }));
    if (!change) return values;
    try {
      values = { ...values, ...(await change()) };
    } catch (error) {
      // Escape leaves one setting as it was, and does not throw the others away.
      if (!(error instanceof CancelledError)) throw error;
    }
  }
}
