import * as vscode from "vscode";
import { withoutSecrets } from "../../contracts/errors";
import { PROJECT_FILE } from "../../project/paths";
import { orCancel } from "../failures";

/** Asks before a URL with a password or a query goes into a file that is made to be shared. */
export async function confirmSecrets(options: object): Promise<void> {
  const addresses = Object.values(options)
    .flat()
    // A source of a mix is an object.
    .map((value) => value?.data ?? value)
    .filter((value) => typeof value === "string" && withoutSecrets(value) !== value);
  if (addresses.length === 0) return;
  const question = `Write an address with a password or a query into ${PROJECT_FILE}?`;
  const detail = `${addresses.map((address) => withoutSecrets(address)).join("\n")}\n\nThe whole address is saved as plain text, and whoever gets the file can use it.`;
  orCancel(await vscode.window.showWarningMessage(question, { modal: true, detail }, "Write Anyway"));
}
