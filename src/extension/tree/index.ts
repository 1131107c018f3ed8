import { join } from "node:path";
import * as vscode from "vscode";
import type { DatasetRef } from "../../contracts/project";
import { PROJECT_FILE } from "../../project/paths";
import { pickDataset } from "../datasets/pick-dataset";
import { type DatasetTarget, keyOf, labelOf, selectedRefs } from "../datasets/ref";
import { discover, FILE_PATTERNS } from "../discovery";
import { orCancel } from "../failures";
import { offerNext } from "../notify";
import { isSamePath } from "../paths";
import type { ListedRecipe } from "../project/projects";
import type { ReportStore } from "../report/store";
import type { Services } from "../services";
import { DatasetItems } from "./dataset-items";
import { bundleItem, recipeItem, tokenizerItem } from "./items";
import { ListView } from "./list-view";

type Node = { dataset: DatasetRef } | { tokenizer: string } | { bundle: string } | { recipe: ListedRecipe };

/** What was removed from a view, and must not come back just because it is still in the workspace. */
const REMOVED_KEY = "removedFromViews";

export function register(services: Services, reports: ReportStore): void {
  const { command, context, datasets, memory, projects } = services;
  const removed = (): string[] => memory.get(REMOVED_KEY) ?? [];
  const showRestore = (): unknown =>
    vscode.commands.executeCommand("setContext", "tokenloom.hasRemoved", removed().length > 0);
  const setRemoved = async (paths: string[]): Promise<void> => {
    await memory.set(REMOVED_KEY, [...new Set(paths)]);
    showRestore();
    projects.reload();
  };
  showRestore();
  const sources = async (kind: "tokenizers" | "bundles"): Promise<string[]> => {
    const [listed, found] = await Promise.all([projects.listed(kind), discover(kind)]);
    return [...new Set([...listed, ...found.filter((path) => !removed().some((other) => isSamePath(other, path)))])];
  };

  const datasetItems = new DatasetItems(services, reports, (node) => datasetsView.refresh(node));
  const datasetsView: ListView<{ dataset: DatasetRef }> = new ListView(services, "tokenloom.datasets", {
    pattern: FILE_PATTERNS.datasets.replace("{", "{json,"),
    list: async () => (await datasets.all(removed())).map((dataset) => ({ dataset })),
    item: (node) => datasetItems.item(node),
  });
  new ListView(services, "tokenloom.tokenizers", {
    pattern: FILE_PATTERNS.tokenizers,
    list: async () => (await sources("tokenizers")).map((tokenizer) => ({ tokenizer })),
    item: tokenizerItem,
  });
  new ListView(services, "tokenloom.recipes", {
    list: async () => (await projects.recipes()).map((recipe) => ({ recipe })),
    item: recipeItem,
  });
  new ListView(services, "tokenloom.bundles", {
    pattern: FILE_PATTERNS.bundles,
    list: async () => (await sources("bundles")).map((bundle) => ({ bundle })),
    item: bundleItem,
  });
  const changes = [reports.onDidChange, datasets.onDidChange, vscode.workspace.onDidSaveTextDocument];
  context.subscriptions.push(...changes.map((event) => event(() => datasetsView.refreshSoon())));

  command("tokenloom.refresh", () => {
    datasetItems.forget();
    projects.reload();
  });
  command("tokenloom.addDataset", async (target: DatasetTarget, selection?: unknown) => {
    // A button in a view's title is given the view's selection, which is not what the user wants to add.
    const given = target instanceof vscode.Uri ? [...selectedRefs(selection), ...selectedRefs([target])] : [];
    const listed = (await datasets.listed()).map(({ ref }) => keyOf(ref));
    const unlisted = async (): Promise<DatasetRef[]> =>
      (await datasets.all()).filter((ref) => !listed.includes(keyOf(ref)));
    const refs = given.length > 0 ? given : [await pickDataset(await unlisted(), "Add a Dataset")];
    for (const ref of refs) await datasets.add(ref);
    await vscode.commands.executeCommand("tokenloom.datasets.focus");
    const next = { title: "Compute Token Statistics", command: "tokenloom.computeStatistics", args: [refs[0]] };
    offerNext(`Added ${[...new Set(refs.map(labelOf))].join(", ")} to ${PROJECT_FILE}.`, [next]);
  });
  command("tokenloom.addTokenizer", async () => {
    const source = await datasets.pickTokenizer("Add a Tokenizer");
    if (source) await projects.add("tokenizers", source);
    else offerNext("The built-in tokenizer is always offered, and needs no entry.");
  });
  command("tokenloom.addBundle", async () => {
    const options = {
      title: "Add an Exported Model",
      openLabel: "Add",
      filters: { Models: ["task", "litertlm", "gguf"] },
    };
    await projects.add("bundles", orCancel(await vscode.window.showOpenDialog(options))[0].fsPath);
  });
  command("tokenloom.removeItem", async (clicked?: Node, selected: Node[] = [orCancel(clicked)]) => {
    const selection = selected.filter((node) => !("fact" in node));
    const recipes = selection.flatMap((node) => ("recipe" in node ? [node.recipe] : []));
    if (recipes.length > 0) {
      const question = `Remove ${recipes.map(({ name }) => `"${name}"`).join(", ")} from ${PROJECT_FILE}?`;
      orCancel(await vscode.window.showWarningMessage(question, { modal: true }, "Remove"));
    }
    const undos: (() => Promise<void>)[] = [];
    for (const node of selection) {
      if ("recipe" in node) await projects.edit(node.recipe.folder, () => [[["recipes", node.recipe.name], undefined]]);
      else if (!("dataset" in node)) {
        const [kind, [source]] = ["bundle" in node ? "bundles" : "tokenizers", sourceOf(node)] as const;
        if (await projects.remove(kind, source)) undos.push(() => projects.add(kind, source));
      } else if (await datasets.remove(node.dataset)) undos.push(() => datasets.add(node.dataset));
    }
    const paths = selection.flatMap(sourceOf);
    await setRemoved([...removed(), ...paths]);
    const undo = async (): Promise<void> => {
      for (const listAgain of undos) await listAgain();
      await setRemoved(removed().filter((path) => !paths.includes(path)));
    };
    const names = paths.map((data) => labelOf({ data })).join(", ");
    if (names)
      offerNext(`Removed ${names} from the view. No file or setting was deleted.`, [{ title: "Undo", run: undo }]);
  });
  command("tokenloom.restoreItems", () => setRemoved([]));
  command("tokenloom.revealItem", (node: Node) =>
    vscode.commands.executeCommand("revealInExplorer", vscode.Uri.file(sourceOf(node)[0])),
  );
  command("tokenloom.openProjectFile", async () => {
    const folder = projects.folderFor(vscode.window.activeTextEditor?.document.uri.fsPath);
    const uri = vscode.Uri.file(join(folder, PROJECT_FILE));
    await vscode.workspace.fs.stat(uri).then(undefined, () => projects.edit(folder, () => [[["recipes"], {}]]));
    await vscode.window.showTextDocument(uri);
  });
}

function sourceOf(node: Node): string[] {
  if ("recipe" in node) return [];
  return ["dataset" in node ? node.dataset.data : "tokenizer" in node ? node.tokenizer : node.bundle];
}
