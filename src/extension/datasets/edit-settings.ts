// The settings of the workspace or of one dataset, as a Quick Pick. A change is saved at once.

import * as vscode from "vscode";
import { choose, type SetOption } from "../../contracts/actions";
import { type DatasetRef, type DatasetSettings, datasetSettings } from "../../contracts/project";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import { askValue, showValue } from "../options/ask";
import { type Field, fieldsOf } from "../options/fields";
import { separator } from "../separator";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { activeDataset } from "./pick-dataset";
import { configOf, labelOf } from "./ref";

type Item = vscode.QuickPickItem & { take?(): PromiseLike<unknown> };

const FIRST = ["tokenizer", "trainer", "maxLength"];
const OF_A_CONFIG = [...FIRST, "template", "trainOn", "overflow", "map"];
const JOB_DEFAULTS: Record<string, string> = { trainOn: "assistant", overflow: "right" };

function settingFields(): Field[] {
  const rank = ({ name }: Field): number => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);
  const fields = fieldsOf(datasetSettings.shape).sort((a, b) => rank(a) - rank(b));
  return fields.map((field) => ({ ...field, preset: JOB_DEFAULTS[field.name] }));
}

async function askChange(services: Services, { option, value }: SetOption, values: object): Promise<DatasetSettings> {
  const field = orCancel(settingFields().find(({ name }) => name === option));
  const chosen = value ?? (await askValue(services, field, { ...values }));
  if (option === "tokenizer") return { tokenizer: (chosen as string | undefined) ?? null };
  return { [option]: chosen, ...(option === "template" && { templateName: undefined }) };
}

/** Changes one setting where its value comes from. With no dataset, it is the workspace's. */
export async function changeSetting(services: Services, ref: DatasetRef | undefined, action: SetOption): Promise<void> {
  const { datasets, projects } = services;
  const folder = projects.folderFor(ref?.data);
  await projects.assertReadable(folder);
  const changes = await askChange(services, action, await (ref ? datasets.options(ref) : datasets.shared(folder)));
  await (ref ? datasets.change([ref], changes) : datasets.updateShared(folder, changes));
}

async function pickAndTake(items: Item[], title: string, placeHolder: string): Promise<void> {
  await orCancel(await showPick(items, { title: withoutIcons(title), placeHolder })).take?.();
}

export async function editDatasetSettings(services: Services, ref: DatasetRef): Promise<void> {
  const { datasets } = services;
  const [own, values] = await Promise.all([datasets.own(ref), datasets.options(ref)]);
  const config = configOf(ref);
  const fields = settingFields().filter(({ name }) => !(config && name === "trainerConfig"));
  const items = fields.map((field): Item => {
    const name = field.name as keyof DatasetSettings;
    const isShared = own[name] === undefined && values[name] !== undefined;
    const shown = showValue(field, values[name]) + (isShared && !config ? " · from the workspace" : "");
    return {
      label: field.label,
      description:
        config && values[name] === undefined && OF_A_CONFIG.includes(name) ? "As in the config" : withoutIcons(shown),
      take: async () => datasets.update(ref, await askChange(services, choose(name), values)),
    };
  });
  const overrides = Object.keys(own).filter((name) => name !== "map");
  const forget = (): Promise<void> =>
    datasets.update(ref, Object.fromEntries(overrides.map((name) => [name, undefined])));
  const split = (): Thenable<unknown> =>
    vscode.commands.executeCommand("tokenloom.takeAction", choose("split"), { dataset: ref });
  items.push(separator(""), ...(config ? [] : [{ label: "$(files) Another Split…", take: split }]));
  if (overrides.length > 0)
    items.push({ label: `$(discard) Use the ${config ? "Config" : "Workspace"}'s Settings`, take: forget });
  await pickAndTake(items, `Settings of ${labelOf(ref)}`, "A change here holds for this dataset alone");
}

export async function editWorkspaceSettings(services: Services): Promise<void> {
  const { datasets, projects } = services;
  const ref = activeDataset();
  if (ref && configOf(ref)) return editDatasetSettings(services, ref);
  const folder = projects.folderFor(ref?.data);
  await projects.assertReadable(folder);
  const values = await datasets.shared(folder);
  const change = async (name: string): Promise<void> =>
    datasets.updateShared(folder, await askChange(services, choose(name), values));
  const overrides = ref ? Object.keys(await datasets.own(ref)).filter((name) => name !== "map") : [];
  if (Object.keys(values).length === 0 && overrides.length === 0) return change("tokenizer");
  const fields = settingFields().filter(({ name }) => name !== "map");
  const items = fields.map(
    (field): Item => ({
      label: field.label,
      description: withoutIcons(showValue(field, values[field.name as keyof DatasetSettings])),
      take: () => change(field.name),
    }),
  );
  if (ref) {
    const labels = fields.flatMap(({ name, label }) => (overrides.includes(name) ? label.toLowerCase() : []));
    const own: Item = {
      label: `$(database) Only for ${withoutIcons(labelOf(ref))}…`,
      description: labels.length > 0 ? `has its own ${labels.join(", ")}` : undefined,
      take: () => editDatasetSettings(services, ref),
    };
    items.splice(
      labels.length > 0 ? 0 : items.length,
      0,
      ...(labels.length > 0 ? [own, separator("workspace")] : [separator(""), own]),
    );
  }
  await pickAndTake(
    items,
    "Model of the Workspace",
    "A change here holds for every dataset that has no setting of its own",
  );
}
