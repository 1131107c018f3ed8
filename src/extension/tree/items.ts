// How each kind of thing looks in the Tokenloom view. A node is also the argument of the commands run on it.
import { stat } from "node:fs/promises";
import { basename, isAbsolute } from "node:path";
import * as vscode from "vscode";
import { formatBytes } from "../../contracts/wording";
import { labelOf, placeOf, tokenizerLabel } from "../datasets/ref";
import type { ListedRecipe } from "../project/projects";

export const MISSING = {
  icon: new vscode.ThemeIcon("error", new vscode.ThemeColor("list.errorForeground")),
  text: "not found",
};

export const joinFacts = (facts: (string | false | undefined)[]): string => facts.filter(Boolean).join(" · ");

export async function tokenizerItem({ tokenizer }: { tokenizer: string }): Promise<vscode.TreeItem> {
  const isLocal = isAbsolute(tokenizer);
  const isMissing = isLocal && !(await stat(tokenizer).catch(() => undefined));
  return {
    label: tokenizerLabel(tokenizer),
    description: isMissing ? MISSING.text : placeOf(tokenizer),
    tooltip: tokenizer,
    iconPath: isMissing ? MISSING.icon : new vscode.ThemeIcon(isLocal ? "symbol-key" : "cloud"),
    resourceUri: isLocal ? vscode.Uri.file(tokenizer) : undefined,
    contextValue: `tokenloom.tokenizer${isLocal ? " local" : ""}`,
    command: { title: "Open Playground", command: "tokenloom.openTokenizerPlayground", arguments: [{ tokenizer }] },
  };
}

export async function bundleItem({ bundle }: { bundle: string }): Promise<vscode.TreeItem> {
  const file = await stat(bundle).catch(() => undefined);
  const resourceUri = vscode.Uri.file(bundle);
  const isForServer = /\.gguf$|modelfile/i.test(basename(bundle));
  return {
    label: basename(bundle),
    description: file ? joinFacts([formatBytes(file.size), placeOf(bundle)]) : MISSING.text,
    tooltip: bundle,
    iconPath: file ? new vscode.ThemeIcon(isForServer ? "server" : "package") : MISSING.icon,
    resourceUri,
    contextValue: `tokenloom.${isForServer ? "model" : "bundle"} local`,
    command: {
      title: "Inspect",
      command: isForServer ? "tokenloom.showModel" : "tokenloom.inspectBundle",
      arguments: [resourceUri],
    },
  };
}

export function recipeItem(node: { recipe: ListedRecipe }): vscode.TreeItem {
  const { name, recipe } = node.recipe;
  return {
    label: name,
    description: joinFacts([recipe.job, typeof recipe.data === "string" && labelOf({ data: recipe.data })]),
    tooltip: Object.entries(recipe)
      .map(([option, value]) => `${option}: ${JSON.stringify(value)}`)
      .join("\n"),
    iconPath: new vscode.ThemeIcon("bookmark"),
    contextValue: "tokenloom.recipe",
    command: { title: "Edit", command: "tokenloom.editRecipe", arguments: [node] },
  };
}
