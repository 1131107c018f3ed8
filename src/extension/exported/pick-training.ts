// What a model was trained with: another model, or a trainer's config.

import { basename } from "node:path";
import * as vscode from "vscode";
import { placeOf, tokenizerLabel } from "../datasets/ref";
import { findFiles } from "../discovery";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { YAML_FILES } from "../trainers/find";

const TITLE = "Compare with Training";

export async function pickTraining({ datasets, projects }: Services, model: string): Promise<string> {
  const { trainerConfig, tokenizer } = await datasets.shared(projects.folderFor(model));
  const usual = trainerConfig ?? tokenizer;
  const items: (vscode.QuickPickItem & { pick(): string | Promise<string | undefined> })[] = [
    ...(usual
      ? [{ label: withoutIcons(tokenizerLabel(usual)), description: "the workspace's model", pick: () => usual }]
      : []),
    {
      label: "$(symbol-key) A Model…",
      description: "the folder or Hub id that training loaded or saved",
      pick: () => datasets.pickTokenizer(TITLE),
    },
    {
      label: "$(settings) A Trainer's Config…",
      description: "its YAML gives the template and the rows too",
      pick: pickConfig,
    },
  ];
  const options = {
    title: TITLE,
    placeHolder: "What was it trained with? Press Escape to check it alone.",
  };
  return orCancel(await orCancel(await showPick(items, options)).pick());
}

async function pickConfig(): Promise<string> {
  const files = await findFiles(YAML_FILES);
  const items = [
    ...files.map((file) => ({ label: withoutIcons(basename(file)), description: withoutIcons(placeOf(file)), file })),
    { label: "$(file) Another File…", file: undefined },
  ];
  const { file } = orCancel(await showPick(items, { title: TITLE, matchOnDescription: true }));
  return (
    file ?? orCancel(await vscode.window.showOpenDialog({ title: TITLE, filters: { YAML: ["yaml", "yml"] } }))[0].fsPath
  );
}
