// Recipes run as tasks, and a task runs `tokenloom run`: the tree, tasks.json and the terminal cannot differ.

import { resolve } from "node:path";
import * as vscode from "vscode";
import { CancelledError } from "../../contracts/errors";
import { PROJECT_FILE } from "../../project/paths";
import { orCancel } from "../failures";
import { offerNext, withoutIcons } from "../notify";
import { openPosition } from "../open-position";
import type { ListedRecipe } from "../project/projects";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { cliTerminal } from "./terminal";

const TASK_TYPE = "tokenloom";

interface RecipeTask extends vscode.TaskDefinition {
  recipe: string;
  args?: string[];
}

export function register(services: Services): void {
  const { command, context, projects } = services;
  /** Only these runs ask before they replace a file. Any other task may run unattended, and is refused as in a shell. */
  const startedByHand = new Set<string>();

  const taskOf = (definition: RecipeTask, folder: string, name = definition.recipe): vscode.Task => {
    const scope = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder)) ?? vscode.TaskScope.Workspace;
    const execution = new vscode.CustomExecution(async (resolved) => {
      const { recipe, args = [] } = resolved as RecipeTask;
      const cliArgs = ["run", "--progress", "--project", resolve(folder, PROJECT_FILE), recipe, ...args];
      const mayAsk = startedByHand.delete(resolve(folder, recipe));
      const apiKey = await serverKey(services, folder, { ...definition, recipe, args });
      return cliTerminal(services, folder, cliArgs, { apiKey, mayAsk });
    });
    return new vscode.Task(definition, scope, name, TASK_TYPE, execution, []);
  };

  context.subscriptions.push(
    vscode.tasks.registerTaskProvider(TASK_TYPE, {
      provideTasks: async () =>
        (await projects.recipes()).map(({ name, folder }) => taskOf({ type: TASK_TYPE, recipe: name }, folder)),
      resolveTask: ({ definition, scope, name }) =>
        taskOf(definition as RecipeTask, projects.folderFor(typeof scope === "object" && scope.uri.fsPath), name),
    }),
  );

  command("tokenloom.runRecipe", async (item?: { recipe?: ListedRecipe }) => {
    const { name, folder } = item?.recipe ?? (await pickRecipe(await projects.recipes()));
    startedByHand.add(resolve(folder, name));
    await vscode.tasks.executeTask(taskOf({ type: TASK_TYPE, recipe: name }, folder));
  });

  command("tokenloom.editRecipe", async ({ recipe: { name, folder } }: { recipe: ListedRecipe }) => {
    const { lineOf, readProjectText } = await import("../../project/read");
    const file = resolve(folder, PROJECT_FILE);
    await openPosition({ file, line: lineOf(await readProjectText(file), ["recipes", name]) });
  });
}

/** The stored key of the recipe's generation server, unless the task's flags send the job to another. */
async function serverKey(
  services: Services,
  folder: string,
  { recipe, args = [] }: RecipeTask,
): Promise<string | undefined> {
  // The CLI reads the file as it is now, and so must this.
  services.projects.reload();
  const listed = (await services.projects.recipes()).find((known) => known.folder === folder && known.name === recipe);
  const server = listed?.recipe.server;
  if (typeof server !== "string" || !URL.canParse(server) || args.some((arg) => /^--(server|project)/.test(arg)))
    return undefined;
  return (await import("../server-keys")).keyOfServer(services, server);
}

async function pickRecipe(recipes: ListedRecipe[]): Promise<ListedRecipe> {
  if (recipes.length === 0) {
    const message = `${PROJECT_FILE} has no recipes. Run a job, and choose "Save as Recipe" when it ends.`;
    offerNext(message, [{ title: "Run a Job…", command: "tokenloom.runJob" }], "warning");
    throw new CancelledError();
  }
  const items = recipes.map((listed) => ({
    label: withoutIcons(listed.name),
    description: withoutIcons(listed.recipe.job),
    listed,
  }));
  return orCancel(await showPick(items, { title: "Run Recipe" })).listed;
}
