// How each kind of option is shown in a list, and asked for.

import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { CHECK_CODES, type CheckCode } from "../../contracts/check-codes";
import type { DatasetRef } from "../../contracts/project";
import { parseJson } from "../../json/parse";
import { askPath, baseFolder } from "../choose-output";
import { pickDataset } from "../datasets/pick-dataset";
import { pickColumn, pickMapping } from "../datasets/pick-mapping";
import { pickTemplate } from "../datasets/pick-template";
import { labelOf, refOf, tokenizerLabel } from "../datasets/ref";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { type Field, readTyped, typedForm } from "./fields";

export type Values = Record<string, unknown>;

const WHEN_UNSET: Record<string, string> = {
  map: "Detected",
  maxLength: "No limit",
  shardSize: "All rows",
  template: "The tokenizer's own",
  tokenizer: tokenizerLabel(undefined),
  trainer: "None: Tokenloom's own rules",
  validationShare: "None",
  workers: "Automatic",
};

function showItem(field: Field, value: unknown): string {
  if (field.holds === "tokenizer") return tokenizerLabel(String(value));
  if (field.holds === "data") return labelOf({ data: String(value) });
  return isAbsolute(String(value)) ? vscode.workspace.asRelativePath(String(value)) : typedForm(field, value);
}

export function showValue(field: Field, given: unknown): string {
  const value = given ?? field.preset;
  if (field.kind === "switch") return typedForm(field, value);
  if (value === undefined) return WHEN_UNSET[field.name] ?? (field.isRequired ? "Not chosen yet" : "Not set");
  const items =
    field.container === "pairs"
      ? Object.entries(value as Values).map((pair) => pair.join("="))
      : [value].flat().map((item) => showItem(field, item));
  return items.join(", ") || "None";
}

/** Gives the option's new value, and throws `CancelledError` if it is to stay. */
export async function askValue(services: Services, field: Field, values: Values): Promise<unknown> {
  const { name, kind, container } = field;
  const current = values[name] ?? field.preset;
  const dataset = refOf(values as DatasetRef);
  const [against] = (values.against ?? []) as string[];
  if (kind === "switch") return !current;
  if (kind === "choice") return container ? pickSeveral(field, (current ?? []) as string[]) : pickOne(field, current);
  if (name === "map" && dataset) return pickMapping(services.jobs, dataset);
  if (name === "field" && dataset) return pickColumn(services.jobs, dataset, "Which column holds the text?");
  if (name === "againstField" && against) {
    const set = { data: against, config: values.againstConfig, split: values.againstSplit } as DatasetRef;
    return pickColumn(services.jobs, set, "Which column holds the prompts?");
  }
  if (name === "template") return pickTemplate(field.label);
  if (container === "pairs") return changePairs(field, (current ?? {}) as Values);
  if (!field.holds) return askTyped(field, current);
  if (!container) return askSource(services, field, current as string | undefined);
  const items = (current ?? []) as string[];
  const removed = await pickToRemove(
    field,
    items.map((item) => showItem(field, item)),
  );
  if (removed !== undefined) return items.toSpliced(removed, 1);
  return [...items, orCancel(await askSource(services, field, undefined))];
}

async function pickOne(field: Field, current: unknown): Promise<string | undefined> {
  const values = field.preset === undefined && !field.isRequired ? [undefined, ...field.choices] : field.choices;
  const items = values.map((value) => ({
    label: showValue(field, value),
    description: value === current ? "current" : undefined,
    value,
  }));
  const options = { title: field.label, placeHolder: field.description, ignoreFocusOut: true };
  return orCancel(await showPick(items, options)).value;
}

async function pickSeveral(field: Field, current: string[]): Promise<string[]> {
  const items = field.choices.map((label) => ({
    label,
    description: field.form === "CODE" ? CHECK_CODES[label as CheckCode]?.summary : undefined,
    picked: current.includes(label),
  }));
  const options = { title: field.label, canPickMany: true, matchOnDescription: true, ignoreFocusOut: true } as const;
  return orCancel(await showPick(items, options)).map(({ label }) => label);
}

export async function askTyped(field: Field, current: unknown): Promise<unknown> {
  const hints = [
    field.container === "list" && "Put spaces between several.",
    !field.isRequired && `Leave it empty for "${showValue(field, undefined)}".`,
  ];
  const typed = await vscode.window.showInputBox({
    title: field.label,
    prompt: [field.description, ...hints].filter(Boolean).join(" "),
    value: [current ?? []]
      .flat()
      .map((item) => typedForm(field, item))
      .join(" "),
    ignoreFocusOut: true,
    validateInput(text) {
      const read = readTyped(field, text);
      if ("fault" in read) return read.fault;
      const message = `${text.trim()} is ${showValue(field, read.value)}.`;
      const isShort = field.kind === "count" && /[a-z]/i.test(text);
      return isShort ? { message, severity: vscode.InputBoxValidationSeverity.Info } : undefined;
    },
  });
  const read = readTyped(field, orCancel(typed));
  return "value" in read ? read.value : current;
}

async function askSource({ datasets }: Services, field: Field, current?: string): Promise<string | undefined> {
  if (field.holds === "tokenizer") return datasets.pickTokenizer(field.label, current);
  if (current !== undefined && !field.isRequired) {
    const items = [{ label: "$(edit) Choose Another…" }, { label: "$(circle-slash) None" }];
    if (orCancel(await showPick(items, { title: field.label })) === items[1]) return undefined;
  }
  if (field.holds === "data") return (await pickDataset(await datasets.all(), field.label)).data;
  return askPath({ title: field.label, prompt: field.description, suggested: current ?? baseFolder() });
}

/** Gives the place of the item to remove, or nothing if one is to be added. */
async function pickToRemove({ label: title }: Field, shown: string[]): Promise<number | undefined> {
  if (shown.length === 0) return undefined;
  const items = [
    { label: "$(add) Add…", index: undefined },
    ...shown.map((text, index) => ({ label: `$(trash) Remove ${withoutIcons(text)}`, index })),
  ];
  return orCancel(await showPick(items, { title, ignoreFocusOut: true })).index;
}

function pairFault({ form = "NAME=VALUE" }: Field, text: string): string | undefined {
  const value = /^\s*[\w.-]+\s*=(.+)$/.exec(text)?.[1].trim();
  if (!value) return `Type ${form}.`;
  try {
    if (form.endsWith("=JSON")) parseJson(value);
    return undefined;
  } catch {
    return 'The value must be JSON, such as false, 2 or "high".';
  }
}

async function changePairs(field: Field, current: Values): Promise<Values | undefined> {
  const pairs = Object.entries(current);
  const removed = await pickToRemove(
    field,
    pairs.map((pair) => pair.join("=")),
  );
  if (removed !== undefined) return pairs.length > 1 ? Object.fromEntries(pairs.toSpliced(removed, 1)) : undefined;
  const typed = await vscode.window.showInputBox({
    title: field.label,
    prompt: field.description,
    placeHolder: field.form,
    ignoreFocusOut: true,
    validateInput: (text) => pairFault(field, text),
  });
  const [name, value] = orCancel(typed).split(/=(.*)/);
  return { ...current, [name.trim()]: value.trim() };
}
