import * as vscode from "vscode";
import { InputError } from "../../contracts/errors";
import type { DatasetEntry, DatasetRef, DatasetSettings } from "../../contracts/project";
import { resolveSource, resolveTokenizer, withStoredPaths } from "../../project/paths";
import { discover } from "../discovery";
import type { Jobs } from "../jobs";
import { Memory } from "../memory";
import { isSamePath } from "../paths";
import { confirmSecrets } from "../project/confirm-secrets";
import type { Change, Projects } from "../project/projects";
import { activeDataset, pickDataset } from "./pick-dataset";
import { pickMapping } from "./pick-mapping";
import { pickTokenizer } from "./pick-tokenizer";
import { type DatasetTarget, keyOf, labelOf, refOf } from "./ref";

/** A dataset with its settings, ready to spread into any job's options. */
export type DatasetOptions = DatasetRef & Omit<DatasetSettings, "tokenizer"> & { tokenizer?: string };

/**
 * Which dataset a command means, and what the user chose for it. The choices of a dataset that tokenloom.json lists are
 * kept there, and those of any other in the workspace's state. A dismissed picker throws `CancelledError`.
 */
export class Datasets {
  private readonly changed = new vscode.EventEmitter<DatasetRef>();
  /** A dataset's settings changed, here or by an edit of tokenloom.json. */
  readonly onDidChange = this.changed.event;
  /** The settings that were last handed out, to tell which datasets an edit changed. */
  private readonly seen = new Map<string, { ref: DatasetRef; settings: string }>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly memory: Memory,
    private readonly projects: Projects,
    private readonly jobs: Jobs,
  ) {
    context.subscriptions.push(projects.onDidChange(() => void this.announceChanges()));
  }

  /** The command's argument, or else the active editor's dataset, or else the user's pick. */
  async resolve(target?: DatasetTarget): Promise<DatasetRef> {
    return refOf(target) ?? activeDataset() ?? pickDataset(await this.all());
  }

  /** Those that the project files list, then those found in the workspace but for the hidden paths. */
  async all(hidden: string[] = []): Promise<DatasetRef[]> {
    const [listed, found] = await Promise.all([this.listed(), discover("datasets")]);
    const refs = [
      ...listed.map(({ ref }) => ref),
      ...found.filter((data) => !hidden.some((path) => isSamePath(path, data))).map((data) => ({ data })),
    ];
    return [...new Map(refs.map((ref) => [keyOf(ref), ref])).values()];
  }

  async listed(): Promise<{ ref: DatasetRef; folder: string; entry: DatasetEntry }[]> {
    return (await this.projects.all()).flatMap(({ folder, content }) =>
      content.datasets.map((entry) => ({ ref: refIn(entry, folder), folder, entry })),
    );
  }

  /** Never asks: with no tokenizer chosen, the default one serves. */
  async options(ref: DatasetRef): Promise<DatasetOptions> {
    const { tokenizer = this.defaultTokenizer(ref), ...settings } = await this.settings(ref);
    return { ...refOf(ref), data: ref.data, ...settings, ...(tokenizer ? { tokenizer } : {}) };
  }

  /** Changes some settings. `undefined` removes one. */
  async update(ref: DatasetRef, changes: DatasetSettings): Promise<void> {
    const before = await this.settings(ref);
    const folder = (await this.find(ref))?.folder;
    if (folder) {
      await this.projects.edit(folder, ({ datasets }) => {
        const index = indexOf(ref, datasets, folder);
        const entries = Object.entries(withStoredPaths(changes, folder));
        return index < 0 ? [] : entries.map(([name, value]): Change => [["datasets", index, name], value]);
      });
    } else {
      await this.memory.set(stateKey(ref), JSON.parse(JSON.stringify({ ...before, ...changes })));
      await this.announceChanges();
    }
  }

  /**
   * Calls `work` with the dataset's options. It first asks for a tokenizer if none was ever chosen (unless `tokenizer`
   * is false), and if the rows have no known shape, it asks for a mapping and tries again.
   */
  async use<Result>(
    ref: DatasetRef,
    work: (options: DatasetOptions) => Promise<Result>,
    { tokenizer = true }: { tokenizer?: boolean } = {},
  ): Promise<Result> {
    if (tokenizer) await this.ensureTokenizer(ref);
    try {
      return await work(await this.options(ref));
    } catch (error) {
      const needsMapping = error instanceof InputError && /^(unknown-shape|bad-map)$/.test(error.problem.code);
      // Some rows, such as trees of answers, cannot be mapped, and their message names another fix.
      if (!needsMapping || !error.problem.fix?.match(/--map|columns/)) throw error;
      await this.chooseMapping(ref);
      return work(await this.options(ref));
    }
  }

  /** Asks once for all of these datasets that have no tokenizer yet. */
  async ensureTokenizer(...refs: DatasetRef[]): Promise<void> {
    const chosen = await Promise.all(refs.map(async (ref) => (await this.settings(ref)).tokenizer));
    const lacking = refs.filter(
      (ref, index) => chosen[index] === undefined && this.defaultTokenizer(ref) === undefined,
    );
    if (lacking.length > 0) await this.chooseTokenizer(...lacking);
  }

  /** Asks for the tokenizer of one dataset or of several, and remembers it. */
  async chooseTokenizer(...refs: DatasetRef[]): Promise<void> {
    const title = `Tokenizer for ${refs.map(labelOf).join(", ")}`;
    const tokenizer = (await this.pickTokenizer(title, (await this.settings(refs[0])).tokenizer)) ?? null;
    for (const ref of refs) await this.update(ref, { tokenizer });
  }

  /** Asks for a tokenizer that belongs to no dataset. `undefined` is the built-in one. */
  async pickTokenizer(title: string, current?: string | null): Promise<string | undefined> {
    const [listed, { hub }] = await Promise.all([this.projects.listed("tokenizers"), this.jobs.environment()]);
    const memory = new Memory(this.context.globalState);
    return pickTokenizer({ title, current, listed, hubCache: hub.cacheFolder, memory });
  }

  async chooseMapping(ref: DatasetRef): Promise<void> {
    await this.update(ref, { map: await pickMapping(this.jobs, ref) });
  }

  /** Lists a dataset in tokenloom.json, with what was chosen for it so far. */
  async add(ref: DatasetRef, settings?: DatasetSettings): Promise<void> {
    if (await this.find(ref)) return settings && this.update(ref, settings);
    const folder = this.projects.folderFor(ref.data);
    const entry = withStoredPaths({ ...refOf(ref), ...(await this.settings(ref)), ...settings }, folder);
    await confirmSecrets(entry);
    await this.projects.edit(folder, () => [[["datasets", -1], entry]]);
    await this.memory.set(stateKey(ref), undefined);
  }

  /** Takes a dataset out of tokenloom.json, and tells whether it was there. Its settings go to the workspace's state. */
  async remove(ref: DatasetRef): Promise<boolean> {
    const folder = (await this.find(ref))?.folder;
    if (!folder) return false;
    await this.memory.set(stateKey(ref), await this.settings(ref));
    await this.projects.edit(folder, ({ datasets }) => [[["datasets", indexOf(ref, datasets, folder)], undefined]]);
    return true;
  }

  private async find(ref: DatasetRef): Promise<{ folder: string; entry: DatasetEntry } | undefined> {
    return (await this.listed()).find((listed) => keyOf(listed.ref) === keyOf(ref));
  }

  private async settings(ref: DatasetRef): Promise<DatasetSettings> {
    const settings = await this.readSettings(ref);
    if (!this.seen.has(keyOf(ref))) this.seen.set(keyOf(ref), { ref, settings: JSON.stringify(settings) });
    return settings;
  }

  private async readSettings(ref: DatasetRef): Promise<DatasetSettings> {
    const listed = await this.find(ref);
    if (!listed) return this.memory.get(stateKey(ref)) ?? {};
    const { data, config, split, ...settings } = listed.entry;
    if (settings.tokenizer) settings.tokenizer = resolveTokenizer(settings.tokenizer, listed.folder);
    if (settings.template) settings.template = resolveSource(settings.template, listed.folder);
    for (const key of ["trainerConfig", "trainerFiles"] as const)
      if (settings[key]) settings[key] = resolveSource(settings[key], listed.folder);
    return settings;
  }

  /** `null` is the built-in tokenizer, and `undefined` means that the user wants to be asked. */
  private defaultTokenizer(ref: DatasetRef): string | null | undefined {
    const folder = this.projects.folderFor(ref.data);
    const source = vscode.workspace
      .getConfiguration("tokenloom", vscode.Uri.file(folder))
      .get<string>("defaultTokenizer");
    if (!source) return undefined;
    return source === "built-in" ? null : resolveTokenizer(source, folder);
  }

  private async announceChanges(): Promise<void> {
    for (const known of this.seen.values()) {
      const settings = JSON.stringify(await this.readSettings(known.ref));
      if (settings === known.settings) continue;
      known.settings = settings;
      this.changed.fire(known.ref);
    }
  }
}

const stateKey = (ref: DatasetRef): string => `dataset:${keyOf(ref)}`;

function refIn(entry: DatasetEntry, folder: string): DatasetRef {
  return { ...refOf(entry), data: resolveSource(entry.data, folder) };
}

function indexOf(ref: DatasetRef, entries: DatasetEntry[], folder: string): number {
  return entries.findIndex((entry) => keyOf(refIn(entry, folder)) === keyOf(ref));
}
