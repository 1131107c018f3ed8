// A dataset's settings, as a Quick Pick.
import { basename } from "node:path";
import * as vscode from "vscode";
import type { DatasetRef, DatasetSettings } from "../../contracts/project";
import { formatNumber } from "../../contracts/wording";
import { parseJson } from "../../json/parse";
import { labelOf, tokenizerLabel } from "../datasets/ref";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import type { Services } from "../services";
import { pickTemplate } from "./pick-template";

const TRAIN_ON = { assistant: "Every answer", last: "The last answer", all: "All tokens" };
const OVERFLOW = { right: "Cut the end", left: "Cut the start", drop: "Drop the row" };

async function pickKey<Key extends string>(title: string, labels: Record<Key, string>): Promise<Key> {
  const items = (Object.keys(labels) as Key[]).map((key) => ({ label: labels[key], description: key }));
  return orCancel(await vscode.window.showQuickPick(items, { title })).description;
}

async function askMaxLength(current: number | undefined): Promise<number | undefined> {
  const digitsOf = (text: string): string => text.replace(/[\s,_]/g, "");
  const typed = await vscode.window.showInputBox({
    title: "Maximum Length",
    prompt: "The longest sequence that your trainer keeps, in tokens. Leave it empty for no maximum.",
    value: current?.toString(),
    validateInput: (text) =>
      /^([1-9]\d{0,8})?$/.test(digitsOf(text)) ? undefined : "Type a whole number, such as 4096.",
  });
  return Number(digitsOf(orCancel(typed))) || undefined;
}

function variableFault(text: string): string | undefined {
  const value = /^\s*\w+\s*=(.*)$/.exec(text)?.[1].trim();
  if (value === undefined) return "Type NAME=JSON.";
  try {
    if (value !== "") parseJson(value);
    return undefined;
  } catch {
    return 'The value must be JSON, such as false, 2 or "high".';
  }
}

async function askVariables(current: Record<string, string> = {}): Promise<Record<string, string> | undefined> {
  const typed = await vscode.window.showInputBox({
    title: "Template Variable",
    prompt: "NAME=JSON sets a variable, and NAME= removes it.",
    placeHolder: "enable_thinking=false",
    validateInput: variableFault,
  });
  const [name, value] = orCancel(typed)
    .split(/=(.*)/)
    .map((part) => part.trim());
  const entries = Object.entries({ ...current, [name]: value }).filter(([, json]) => json !== "");
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export async function editDatasetSettings({ datasets }: Services, ref: DatasetRef): Promise<void> {
  const {
    tokenizer,
    template,
    variables,
    trainOn = "assistant",
    maxLength,
    overflow = "right",
  } = await datasets.options(ref);
  const item = (
    label: string,
    value: string,
    ask: () => Promise<DatasetSettings>,
  ): vscode.QuickPickItem & { ask: typeof ask } => ({
    label,
    description: withoutIcons(value),
    ask,
  });
  const items = [
    item("$(symbol-ruler) Maximum Length", maxLength ? formatNumber(maxLength) : "None", async () => ({
      maxLength: await askMaxLength(maxLength),
    })),
    item("$(screen-cut) Past the Maximum", OVERFLOW[overflow], async () => ({
      overflow: await pickKey("Past the Maximum", OVERFLOW),
    })),
    item("$(mortar-board) Train On", TRAIN_ON[trainOn], async () => ({ trainOn: await pickKey("Train On", TRAIN_ON) })),
    item("$(symbol-key) Tokenizer", tokenizerLabel(tokenizer), async () => ({
      tokenizer: (await datasets.pickTokenizer("Tokenizer", tokenizer)) ?? null,
    })),
    item("$(file-code) Chat Template", template ? basename(template) : "The tokenizer's own", async () => ({
      template: await pickTemplate("Chat Template"),
      templateName: undefined,
    })),
    item(
      "$(symbol-variable) Template Variables",
      Object.entries(variables ?? {})
        .map((entry) => entry.join("="))
        .join(", ") || "None",
      async () => ({ variables: await askVariables(variables) }),
    ),
  ];
  const { ask } = orCancel(await vscode.window.showQuickPick(items, { title: `Settings of ${labelOf(ref)}` }));
  await datasets.update(ref, await ask());
}
