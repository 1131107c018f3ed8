import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import * as vscode from "vscode";
import { InputError, messageOf } from "../../contracts/errors";
import type { Job, JobInput } from "../../contracts/job";
import type { Problem } from "../../contracts/problem";
import type { Project, Recipe } from "../../contracts/project";
import { areCurrent, type FileStamps, stampOf } from "../../io/file-stamps";
import { PROJECT_FILE, resolveSource, resolveTokenizer, toStored, withStoredPaths } from "../../project/paths";
import { orCancel, showProblem } from "../failures";
import { unsavedDocument } from "../files";
import { optionsOf } from "../jobs";
import { offerNext } from "../notify";
import { editorSpelling, isSamePath } from "../paths";
import { confirmSecrets } from "./confirm-secrets";

export interface OpenProject {
  folder: string;
  file: string;
  /** Of a file with a problem, what can still be read. */
  content: Project;
  problem?: Problem;
}

export interface ListedRecipe {
  name: string;
  folder: string;
  recipe: Recipe;
}

export type Change = [path: (string | number)[], value: unknown];

/** The tokenloom.json of each workspace folder. A window with no folder gets one in the extension's own storage. */
export class Projects {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("tokenloom-project");
  private readonly warned = new WeakSet<OpenProject>();
  private loaded?: Promise<OpenProject[]>;
  private stamps: FileStamps = {};
  private lastEdit: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: vscode.ExtensionContext) {
    const watcher = vscode.workspace.createFileSystemWatcher(`**/${PROJECT_FILE}`);
    const events = [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete];
    context.subscriptions.push(
      watcher,
      this.diagnostics,
      ...events.map((event) => event(() => this.reload())),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.reload()),
    );
  }

  all(): Promise<OpenProject[]> {
    // The watcher tells of a change only after a while, and a command may come first.
    if (!this.loaded || !areCurrent(this.stamps)) {
      const files = this.folders().map((folder) => join(folder, PROJECT_FILE));
      this.stamps = Object.fromEntries(files.map((file) => [file, stampOf(file)]));
      this.loaded = this.lastEdit.then(async () => this.markProblems(await Promise.all(this.folders().map(load))));
    }
    return this.loaded;
  }

  async of(folder: string): Promise<OpenProject> {
    const all = await this.all();
    return all.find((project) => project.folder === folder) ?? all[0];
  }

  /** Call it before a question whose answer goes into the file, since a file with an error is never written. */
  async assertReadable(folder: string): Promise<void> {
    const { problem } = await this.of(folder);
    if (problem) throw new InputError(problem);
  }

  async warnIfBroken(folder: string): Promise<void> {
    const project = await this.of(folder);
    if (!project.problem || this.warned.has(project)) return;
    this.warned.add(project);
    showProblem({ ...project.problem, severity: "warning" }, {}, "Only the other settings are used. ");
  }

  reload(): void {
    this.loaded = undefined;
    void this.all();
    this.changed.fire();
  }

  /** The workspace folder that holds the path, or else the first. */
  folderFor(path: unknown): string {
    const uri = typeof path === "string" && isAbsolute(path) ? vscode.Uri.file(path) : undefined;
    return (uri && vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath) ?? this.folders()[0];
  }

  /** Changes a project file, one edit after another. `plan` sees the file as it is now, unsaved changes included. */
  edit(folder: string, plan: (content: Project) => Change[]): Promise<void> {
    const edit = this.lastEdit.then(() => rewrite(folder, plan)).finally(() => this.reload());
    this.lastEdit = edit.catch(() => {});
    return edit;
  }

  /** The tokenizers or bundles that the project files list, as absolute paths or Hub ids. */
  async listed(kind: "tokenizers" | "bundles"): Promise<string[]> {
    return (await this.all()).flatMap(({ folder, content }) =>
      content[kind].map((at) => editorSpelling(resolvers[kind](at, folder))),
    );
  }

  async recipes(): Promise<ListedRecipe[]> {
    return (await this.all()).flatMap(({ folder, content }) =>
      Object.entries(content.recipes).map(([name, recipe]) => ({ name, folder, recipe })),
    );
  }

  /** Lists a tokenizer or a bundle in the tree. */
  add(kind: "tokenizers" | "bundles", source: string): Promise<void> {
    const folder = this.folderFor(source);
    return this.edit(folder, (content) =>
      content[kind].some((at) => isSamePath(resolvers[kind](at, folder), source))
        ? []
        : [[[kind, -1], toStored(source, folder)]],
    );
  }

  /** Lists what a job wrote, unless it lies outside the workspace or the file cannot be written. Tells whether it did. */
  async addOutput(kind: "tokenizers" | "bundles", path: string): Promise<boolean> {
    const isInside = !vscode.workspace.workspaceFolders || vscode.workspace.getWorkspaceFolder(vscode.Uri.file(path));
    if (!isInside || (await this.of(this.folderFor(path))).problem) return false;
    await this.add(kind, path);
    return true;
  }

  /** Tells whether it was listed. */
  async remove(kind: "tokenizers" | "bundles", source: string): Promise<boolean> {
    if (!(await this.listed(kind)).some((listed) => isSamePath(listed, source))) return false;
    for (const { folder } of await this.all()) {
      await this.edit(folder, (content) => {
        const index = content[kind].findIndex((at) => isSamePath(resolvers[kind](at, folder), source));
        return index < 0 ? [] : [[[kind, index], undefined]];
      });
    }
    return true;
  }

  /** Asks for a name, and saves the job with these options as a recipe. */
  async saveRecipe<J extends Job>(job: J, options: JobInput<J>, suggestedName: string = job.name): Promise<void> {
    const folder = this.folderFor(typeof options.data === "string" ? options.data : options.out);
    // Leave to replace an output is given for one run, and is not stored.
    const stored = withStoredPaths({ ...optionsOf(job, options), force: undefined }, folder);
    await this.assertReadable(folder);
    await confirmSecrets(stored);
    const taken = (await this.all()).find((project) => project.folder === folder)?.content.recipes ?? {};
    const typed = await vscode.window.showInputBox({
      title: "Save as Recipe",
      prompt: `Name the recipe. It is kept in ${PROJECT_FILE}.`,
      value: suggestedName,
      // The job's result may be opening in a view, which takes the focus when it has loaded.
      ignoreFocusOut: true,
      validateInput: (text) => {
        if (!/^[^\s-]/.test(text.trim())) return "Type a name that does not start with a dash.";
        const severity = vscode.InputBoxValidationSeverity.Warning;
        return Object.hasOwn(taken, text.trim())
          ? { message: "This replaces the recipe of that name.", severity }
          : null;
      },
    });
    const name = orCancel(typed).trim();
    await this.edit(folder, () => [[["recipes", name], { job: job.name, ...stored }]]);
    const args = [vscode.Uri.file(join(folder, PROJECT_FILE))];
    offerNext(`Saved the recipe "${name}".`, [{ title: `Open ${PROJECT_FILE}`, command: "vscode.open", args }]);
  }

  /** The Problems panel and the empty views say what is wrong with a broken file. */
  private markProblems(projects: OpenProject[]): OpenProject[] {
    const problems = projects.flatMap(({ problem }) => problem ?? []);
    this.diagnostics.clear();
    for (const { at, message } of problems) {
      const line = (at.line ?? 1) - 1;
      const diagnostic = new vscode.Diagnostic(
        new vscode.Range(line, 0, line + 1, 0),
        `${message} Tokenloom uses the rest of this file, and saves nothing in it until it is mended.`,
      );
      this.diagnostics.set(vscode.Uri.file(at.file), [Object.assign(diagnostic, { source: "Tokenloom" })]);
    }
    void vscode.commands.executeCommand("setContext", "tokenloom.projectIsBroken", problems.length > 0);
    return projects;
  }

  private folders(): string[] {
    const folders = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
    return folders.length > 0 ? folders : [this.context.globalStorageUri.fsPath];
  }
}

const resolvers = { tokenizers: resolveTokenizer, bundles: resolveSource };

async function load(folder: string): Promise<OpenProject> {
  const file = join(folder, PROJECT_FILE);
  const content: Project = { format_version: 1, datasets: [], tokenizers: [], recipes: {}, bundles: [] };
  if (!existsSync(file)) return { folder, file, content };
  const { parseProject, readableOf, readProjectText } = await import("../../project/read");
  let text = "";
  try {
    text = await readProjectText(file);
    return { folder, file, content: parseProject(text, file) };
  } catch (error) {
    if (error instanceof InputError) return { folder, file, content: readableOf(text), problem: error.problem };
    return {
      folder,
      file,
      content,
      problem: { code: "bad-project", severity: "error", message: `${messageOf(error)}.`, at: { file } },
    };
  }
}

async function rewrite(folder: string, plan: (content: Project) => Change[]): Promise<void> {
  const { parseProject, readProjectText } = await import("../../project/read");
  const { setValue } = await import("../../project/edit");
  const file = join(folder, PROJECT_FILE);
  const unsaved = unsavedDocument(file);
  const before = unsaved?.getText() ?? (await readProjectText(file));
  const after = plan(parseProject(before, file)).reduce((text, [path, value]) => setValue(text, path, value), before);
  if (after === before) return;
  if (unsaved) {
    const edit = new vscode.WorkspaceEdit();
    edit.replace(unsaved.uri, new vscode.Range(0, 0, unsaved.lineCount, 0), after);
    await vscode.workspace.applyEdit(edit);
    await unsaved.save();
  } else {
    await mkdir(folder, { recursive: true });
    await writeFile(file, after);
  }
}
