import * as vscode from "vscode";
import { orCancel } from "../failures";
import { HUB_TOKEN_SECRET } from "../jobs";
import { offerNext } from "../notify";
import type { Services } from "../services";
import { type DatasetTarget, selectedRefs } from "./ref";

export function register({ command, context, datasets, log }: Services): void {
  command("tokenloom.chooseTokenizer", async (target: DatasetTarget, selection?: unknown) => {
    const selected = selectedRefs(selection);
    await datasets.chooseTokenizer(...(selected.length > 0 ? selected : [await datasets.resolve(target)]));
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
