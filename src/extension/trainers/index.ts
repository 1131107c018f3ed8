import * as vscode from "vscode";
import { isYaml } from "../../contracts/file-names";
import { mayBeTrainerConfig } from "../../contracts/trainer-names";
import { PROJECT_FILE } from "../../project/paths";
import { type DatasetTarget, labelOf } from "../datasets/ref";
import { offerNext } from "../notify";
import type { ReportStore } from "../report/store";
import type { Services } from "../services";
import type { OpenConfigs } from "./open-configs";
import { showConfigsInTree } from "./tree";

export function register(services: Services, reports: ReportStore): void {
  const { command, context, datasets, guard, projects } = services;
  showConfigsInTree(services, reports);

  let open: Promise<OpenConfigs> | undefined;
  const look = (): void => {
    for (const { document } of vscode.window.visibleTextEditors) {
      if (document.uri.scheme !== "file" || !isYaml(document.uri.path)) continue;
      if (!mayBeTrainerConfig(document.getText())) continue;
      open ??= import("./open-configs").then(({ OpenConfigs }) => new OpenConfigs(services, reports));
      void guard(async () => (await open)?.adopt(document));
    }
  };
  context.subscriptions.push(
    vscode.window.onDidChangeVisibleTextEditors(look),
    vscode.workspace.onDidSaveTextDocument(look),
  );
  look();

  command("tokenloom.useConfig", async (target: DatasetTarget) => {
    const ref = await datasets.resolveTraining(target);
    const folder = projects.folderFor(ref.data);
    // Each of these would beat the config.
    const others = [
      "tokenizer",
      "template",
      "templateName",
      "trainer",
      "trainerSet",
      "trainOn",
      "maxLength",
      "overflow",
    ];
    const before: Record<string, unknown> = { ...(await projects.of(folder)).content.defaults };
    const valuesIn = (settings: typeof before): object =>
      Object.fromEntries([...others, "trainerConfig"].map((name) => [name, settings[name]]));
    await datasets.updateShared(folder, valuesIn({ ...(await datasets.own(ref)), trainerConfig: ref.data }));
    offerNext(`${labelOf(ref)} now gives the workspace's model, trainer and length, in ${PROJECT_FILE}.`, [
      { title: "Undo", run: () => datasets.updateShared(folder, valuesIn(before)) },
    ]);
  });
}
