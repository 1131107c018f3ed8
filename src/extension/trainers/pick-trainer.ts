import * as vscode from "vscode";
import type { DatasetRef, DatasetSettings } from "../../contracts/project";
import { TRAINER_LABELS, type TrainerName } from "../../contracts/trainer-names";
import { configOf, labelOf, placeOf } from "../datasets/ref";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import { separator } from "../separator";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { findConfigs } from "./find";

export type TrainerChoice = Pick<DatasetSettings, "trainer" | "trainerConfig">;

/** A trainer with its defaults, one of the workspace's configs, or neither. */
export async function pickTrainer({ jobs }: Services, title: string): Promise<TrainerChoice> {
  const items = async (): Promise<(vscode.QuickPickItem & TrainerChoice)[]> => [
    separator("with its defaults"),
    ...Object.entries(TRAINER_LABELS).map(([trainer, label]) => ({ label, trainer: trainer as TrainerName })),
    { label: "None", description: "Tokenloom's own rules" },
    separator("configs"),
    ...(await findConfigs(jobs)).map(({ file, trainer }) => ({
      label: `$(settings) ${withoutIcons(labelOf({ data: file }))}`,
      description: withoutIcons([TRAINER_LABELS[trainer], placeOf(file)].filter(Boolean).join(" · ")),
      trainerConfig: file,
    })),
  ];
  const options = { title, placeHolder: "Trainers swap templates, mask and cut by their own rules" };
  const { trainer, trainerConfig } = orCancel(await showPick(items(), { ...options, matchOnDescription: true }));
  return { trainer, trainerConfig };
}

/** Changes the trainer that these datasets are counted with. Where a config decides it, that is opened instead. */
export async function chooseTrainer(services: Services, refs: DatasetRef[]): Promise<boolean> {
  const config = configOf(refs[0]);
  if (config) {
    await vscode.window.showTextDocument(vscode.Uri.file(config), { viewColumn: vscode.ViewColumn.One });
    return false;
  }
  const choice = await pickTrainer(services, "Trainer");
  // A model or a length that was chosen earlier would beat the config's.
  const ofConfig = choice.trainerConfig ? { tokenizer: undefined, maxLength: undefined, overflow: undefined } : {};
  await services.datasets.change(refs, { ...choice, trainerSet: undefined, ...ofConfig });
  return true;
}
