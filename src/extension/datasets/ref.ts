import { basename, dirname, isAbsolute } from "node:path";
import * as vscode from "vscode";
import { isRemote } from "../../contracts/address";
import { isYaml } from "../../contracts/file-names";
import type { DatasetRef, DatasetSettings } from "../../contracts/project";
import { TRAINER_LABELS } from "../../contracts/trainer-names";
import { editorSpelling } from "../paths";

/** What a dataset command may be called with: a file, a tree item, a reference, or nothing. */
export type DatasetTarget = vscode.Uri | DatasetRef | { dataset: DatasetRef } | undefined;

/** A dataset with its settings, ready to spread into any job's options. */
export type DatasetOptions = DatasetRef & Omit<DatasetSettings, "tokenizer"> & { tokenizer?: string };

export function refOf(target: DatasetTarget): DatasetRef | undefined {
  if (target instanceof vscode.Uri) return target.scheme === "untitled" ? undefined : { data: target.fsPath };
  if (typeof target !== "object" || target === null) return undefined;
  const { data, config, split, ofConfig } = "dataset" in target ? target.dataset : target;
  if (typeof data !== "string") return undefined;
  return { data, ...(config && { config }), ...(split && { split }), ...(ofConfig && { ofConfig }) };
}

/** The trainer's config that a reference is, or that it belongs to. */
export const configOf = ({ data, ofConfig }: DatasetRef): string | undefined =>
  ofConfig ?? (isYaml(data) ? data : undefined);

/** The datasets among the second argument of a command, which holds a tree's or the Explorer's selection. */
export const selectedRefs = (selection: unknown): DatasetRef[] =>
  Array.isArray(selection) ? selection.flatMap((item) => refOf(item) ?? []) : [];

/** The options that a problem's button gives a command as its second argument. */
export const presetOf = <Options>(second: unknown): Partial<Options> | undefined =>
  (second as { preset?: Partial<Options> } | undefined)?.preset;

/** Equal for references to the same dataset. */
export const keyOf = ({ data, config, split, ofConfig }: DatasetRef): string =>
  JSON.stringify([editorSpelling(data), config, split, ...(ofConfig ? [editorSpelling(ofConfig)] : [])]);

/** `chat.jsonl`, `allenai/tulu-3 (test)`. */
export function labelOf({ data, config, split }: DatasetRef): string {
  const name = data.startsWith("hf://")
    ? data.replace(/^hf:\/\/(datasets\/)?/, "")
    : basename(data.replace(/^(https?:[^?#]*).*/, "$1"));
  const part = [config, split].filter(Boolean).join(", ");
  return part ? `${name} (${part})` : name;
}

/** Where a path or address is, to tell apart two of one name. Empty at the top of the workspace. */
export function placeOf(source: string): string {
  if (isRemote(source))
    return source.startsWith("hf://") ? "Hub" : vscode.Uri.parse(source).authority.replace(/.*@/, "");
  if (!isAbsolute(source)) return "Hub";
  const folder = dirname(vscode.workspace.asRelativePath(source));
  return folder === "." ? "" : folder;
}

/** A tokenizer's short name: its Hub id, or its folder's or file's name. */
export function tokenizerLabel(source: string | null | undefined): string {
  if (!source) return "Built-in tokenizer";
  if (!isAbsolute(source)) return source;
  return basename(/^tokenizer\.(json|model)$/.test(basename(source)) ? dirname(source) : source);
}

/** `Qwen/Qwen3-8B · TRL`. A trainer's config may be all that names the model. */
export function modelLabel({
  tokenizer,
  trainer,
  trainerConfig,
}: Pick<DatasetSettings, "tokenizer" | "trainer" | "trainerConfig">): string {
  const config = trainerConfig && basename(trainerConfig);
  const parts = [(tokenizer || !config) && tokenizerLabel(tokenizer), config || (trainer && TRAINER_LABELS[trainer])];
  return parts.filter(Boolean).join(" · ");
}
