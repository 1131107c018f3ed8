// Finds the model that the user means, and brings up its page.

import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { GGUF_VIEW_TYPE } from "../../contracts/model-view";
import { placeOf } from "../datasets/ref";
import { discover, findFiles } from "../discovery";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { createPanel } from "../webview";
import { ModelPage, nameOf } from "./page";

/** A click on one of these means its folder. */
const FOLDER_FILES = ["config.json", "adapter_config.json", "tokenizer.json"];

export async function checkModel(services: Services, given: string | undefined): Promise<void> {
  const chosen = given ?? (await pickModel(services));
  const page = await showModel(services, FOLDER_FILES.includes(basename(chosen)) ? dirname(chosen) : chosen);
  await page?.askForTrainingOnce();
}

export async function showModel(services: Services, model: string): Promise<ModelPage | undefined> {
  if (/\.gguf$/i.test(model))
    await vscode.commands.executeCommand("vscode.openWith", vscode.Uri.file(model), GGUF_VIEW_TYPE);
  else if (!ModelPage.of(model))
    return new ModelPage(services, model, createPanel(services, "tokenloom.model", `Check ${nameOf(model)}`));
  ModelPage.of(model)?.panel.reveal();
  return ModelPage.of(model);
}

async function pickModel({ datasets }: Services): Promise<string> {
  const title = "Check Exported Model";
  const [files, tokenizers, adapters] = await Promise.all([
    discover("bundles"),
    discover("tokenizers"),
    findFiles("**/adapter_config.json"),
  ]);
  const found = [...new Set([...files, ...tokenizers, ...adapters.map((file) => dirname(file))])];
  const browse = async (): Promise<string> =>
    orCancel(await vscode.window.showOpenDialog({ title, openLabel: "Check" }))[0].fsPath;
  const items: (vscode.QuickPickItem & { pick(): string | Promise<string | undefined> })[] = [
    ...found.map((model) => ({
      label: withoutIcons(nameOf(model)),
      description: withoutIcons(placeOf(model)),
      pick: () => model,
    })),
    { label: "$(file) Another File…", description: "GGUF, Modelfile or bundle", pick: browse },
    { label: "$(folder) Another Folder or a Hub Id…", pick: () => datasets.pickTokenizer(title) },
  ];
  const options = { title, placeHolder: "Which model did you export?", matchOnDescription: true };
  return orCancel(await orCancel(await showPick(items, options)).pick());
}
