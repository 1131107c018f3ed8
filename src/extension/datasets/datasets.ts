import * as vscode from "vscode";
import { actionOf, choose } from "../../contracts/actions";
import { InputError } from "../../contracts/errors";
import { isYaml } from "../../contracts/file-names";
import type { Problem } from "../../contracts/problem";
import type { DatasetEntry, DatasetRef, DatasetSettings } from "../../contracts/project";
import { resolveSource, resolveTokenizer, withStoredPaths } from "../../project/paths";
import { discover } from "../discovery";
import type { Jobs } from "../jobs";
import { Memory } from "../memory";
import { editorSpelling, isSamePath } from "../paths";
import { confirmSecrets } from "../project/confirm-secrets";
import type { Change, Projects } from "../project/projects";
import { pickFromConfig, refInConfig } from "../trainers/describe";
import { tokenizerInManifest, tokenizerNamed } from "./manifest-tokenizer";
import { activeDataset, pickDataset } from "./pick-dataset";
import { pickMapping } from "./pick-mapping";
import { pickTokenizer } from "./pick-tokenizer";
import { configOf, type DatasetOptions, type DatasetTarget, keyOf, labelOf, refOf } from "./ref";

export type { DatasetOptions };

/** These belong to one tokenizer, so a dataset with its own tokenizer does not take the workspace's. */
const OF_THE_TOKENIZER = ["template", "templateName"];

/**
 * Which dataset a command means, and its settings: its own, or else those that the workspace shares in tokenloom.json.
 * A dataset's own are kept in that file if it lists the dataset, and else in the workspace's state. A dismissed picker
 * throws `CancelledError`.
 */
export class Datasets {
  private readonly changed = new vscode.EventEmitter<DatasetRef>();
  /** The settings that hold for a dataset have changed. */
  readonly onDidChange = this.changed.event;
  /** The settings that were last handed out, to tell which datasets an edit changed. */
  private readonly seen = new Map<string, { ref: DatasetRef; settings: string }>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly memory: Memory,
    private readonly projects: Projects,
    private readonly jobs: Jobs,
  ) {
    const announce = (): void => void this.announceChanges();
    context.subscriptions.push(
      projects.onDidChange(announce),
      vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("tokenloom") && announce()),
    );
  }

  /** The command's argument, or else the active editor's dataset, or else the user's pick. Of a config, one dataset. */
  async resolve(target?: DatasetTarget): Promise<DatasetRef> {
    const ref = await this.resolveTraining(target);
    return isYaml(ref.data) ? refInConfig(ref.data, await pickFromConfig(this.jobs, await this.options(ref))) : ref;
  }

  /** The same, for a job that can read all the datasets of a trainer's config. */
  async resolveTraining(target?: DatasetTarget): Promise<DatasetRef> {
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

  /** Never asks: with no tokenizer chosen, the built-in one serves. */
  async options(ref: DatasetRef): Promise<DatasetOptions> {
    const { tokenizer, ...settings } = await this.settings(ref);
    return { ...refOf(ref), data: ref.data, ...settings, ...(tokenizer ? { tokenizer } : {}) };
  }

  /** All that holds for the dataset. A `tokenizer` of `null` is the built-in one, chosen on purpose. */
  async settings(ref: DatasetRef): Promise<DatasetSettings> {
    const settings = await this.readSettings(ref);
    if (!this.seen.has(keyOf(ref))) this.seen.set(keyOf(ref), { ref, settings: JSON.stringify(settings) });
    return settings;
  }

  async own(ref: DatasetRef): Promise<DatasetSettings> {
    const listed = await this.find(ref);
    if (!listed) return this.memory.get(stateKey(ref)) ?? {};
    const { data, config, split, ...settings } = listed.entry;
    return resolved(settings, listed.folder);
  }

  /** The model, trainer and length of a workspace folder. */
  async shared(folder: string): Promise<DatasetSettings> {
    const { defaults = {} } = (await this.projects.of(folder)).content;
    const configuration = vscode.workspace.getConfiguration("tokenloom", vscode.Uri.file(folder));
    const source = !defaults.trainerConfig && configuration.get<string>("defaultTokenizer");
    return resolved({ ...(source && { tokenizer: source === "built-in" ? null : source }), ...defaults }, folder);
  }

  /** Changes some of a dataset's own settings. `undefined` removes one. */
  async update(ref: DatasetRef, changes: DatasetSettings): Promise<void> {
    await this.settings(ref);
    const folder = (await this.find(ref))?.folder;
    if (folder) {
      await this.projects.edit(folder, ({ datasets }) => {
        const index = indexOf(ref, datasets, folder);
        return index < 0 ? [] : changesAt(["datasets", index], changes, folder);
      });
    } else {
      await this.memory.set(stateKey(ref), JSON.parse(JSON.stringify({ ...(await this.own(ref)), ...changes })));
      await this.announceChanges();
    }
  }

  updateShared(folder: string, changes: DatasetSettings): Promise<void> {
    return this.projects.edit(folder, () => changesAt(["defaults"], changes, folder));
  }

  /** Changes settings where their values come from: in a dataset that has its own, and else for the workspace. */
  async change(refs: DatasetRef[], changes: DatasetSettings): Promise<void> {
    const names = Object.keys(changes) as (keyof DatasetSettings)[];
    for (const ref of refs) {
      const config = configOf(ref);
      if (config) {
        await this.update(names.includes("map") ? ref : { data: config }, changes);
        continue;
      }
      const own = await this.own(ref);
      const hasOwnTokenizer = own.tokenizer !== undefined || (await tokenizerInManifest(ref.data)) !== undefined;
      const isOwn = (name: keyof DatasetSettings): boolean =>
        name === "map" || name in own || (hasOwnTokenizer && (name === "tokenizer" || OF_THE_TOKENIZER.includes(name)));
      await (names.some(isOwn)
        ? this.update(ref, changes)
        : this.updateShared(this.projects.folderFor(ref.data), changes));
    }
  }

  /** Gives a copy or an output the own settings of its source. Rows of a new shape have no use for the mapping. */
  async carry(from: DatasetRef, to: DatasetRef, { keepsMap }: { keepsMap: boolean }): Promise<void> {
    const [{ map, ...settings }, { map: _old, ...before }] = [await this.own(from), await this.own(to)];
    await this.update(to, { ...before, ...settings, map: keepsMap ? map : undefined });
  }

  /** What must be said beside any figure of this dataset. */
  async warnings(ref: DatasetRef): Promise<Problem[]> {
    const name = await tokenizerInManifest(ref.data);
    if (!name || (await this.own(ref)).tokenizer !== undefined || (await this.findTokenizer(name, ref))) return [];
    const message = `These ids were made with the tokenizer ${name}, which was not found. Another one decodes them now.`;
    return [
      {
        code: "tokenizer-not-found",
        severity: "warning",
        message,
        action: choose("tokenizer"),
        at: { file: ref.data },
      },
    ];
  }

  /**
   * Calls `work` with the dataset's options. It first asks for a model if none was ever chosen, and if the rows have no
   * known shape, it asks for a mapping and tries again.
   */
  async use<Result>(ref: DatasetRef, work: (options: DatasetOptions) => Promise<Result>): Promise<Result> {
    await this.ensureTokenizer(ref);
    try {
      return await work(await this.options(ref));
    } catch (error) {
      const action = error instanceof InputError ? actionOf(error.problem) : undefined;
      if (action?.kind !== "set-option" || action.option !== "map") throw error;
      await this.chooseMapping(ref, action.value as DatasetSettings["map"]);
      return work(await this.options(ref));
    }
  }

  /** Asks once, for the whole workspace, if one of these datasets has no model. */
  async ensureTokenizer(...refs: DatasetRef[]): Promise<void> {
    const lacking: DatasetRef[] = [];
    for (const ref of refs) {
      const { tokenizer, trainerConfig } = await this.settings(ref);
      if (tokenizer === undefined && trainerConfig === undefined) lacking.push(ref);
      else await this.projects.warnIfBroken(this.projects.folderFor(ref.data));
    }
    if (lacking.length > 0) await this.chooseTokenizer(...lacking);
  }

  /** Asks for the tokenizer that these datasets are counted with. */
  async chooseTokenizer(...refs: DatasetRef[]): Promise<void> {
    for (const { data } of refs) await this.projects.assertReadable(this.projects.folderFor(data));
    const isOwn = configOf(refs[0]) ?? (await this.own(refs[0])).tokenizer !== undefined;
    const title = isOwn ? `Tokenizer for ${refs.map(labelOf).join(", ")}` : "Model of the Workspace";
    const tokenizer = await this.pickTokenizer(title, (await this.settings(refs[0])).tokenizer);
    await this.change(refs, { tokenizer: tokenizer ?? null });
  }

  /** Asks for a tokenizer, loads it to see that it works, and saves nothing. `undefined` is the built-in one. */
  async pickTokenizer(title: string, current?: string | null): Promise<string | undefined> {
    const listed = await this.projects.listed("tokenizers");
    const memory = new Memory(this.context.globalState);
    return pickTokenizer({ title, current, listed, jobs: this.jobs, memory });
  }

  async chooseMapping(ref: DatasetRef, suggested?: DatasetSettings["map"]): Promise<void> {
    await this.update(ref, { map: await pickMapping(this.jobs, ref, suggested) });
  }

  /** Lists a dataset in tokenloom.json, with what was chosen for it so far. */
  async add(ref: DatasetRef, settings?: DatasetSettings): Promise<void> {
    if (await this.find(ref)) return settings && this.update(ref, settings);
    const folder = this.projects.folderFor(ref.data);
    const entry = withStoredPaths(
      { ...refOf({ ...ref, ofConfig: undefined }), ...(await this.own(ref)), ...settings },
      folder,
    );
    await confirmSecrets(entry);
    await this.projects.edit(folder, () => [[["datasets", -1], entry]]);
    await this.memory.set(stateKey(ref), undefined);
  }

  /** Takes a dataset out of tokenloom.json, and tells whether it was there. Its settings go to the workspace's state. */
  async remove(ref: DatasetRef): Promise<boolean> {
    const folder = (await this.find(ref))?.folder;
    if (!folder) return false;
    await this.memory.set(stateKey(ref), await this.own(ref));
    await this.projects.edit(folder, ({ datasets }) => [[["datasets", indexOf(ref, datasets, folder)], undefined]]);
    return true;
  }

  private async find(ref: DatasetRef): Promise<{ folder: string; entry: DatasetEntry } | undefined> {
    return (await this.listed()).find((listed) => keyOf(listed.ref) === keyOf(ref));
  }

  private async readSettings(ref: DatasetRef): Promise<DatasetSettings> {
    const own = { ...(await this.own(ref)) };
    const trainerConfig = configOf(ref);
    if (trainerConfig) {
      // The workspace's model and length would beat those of the config.
      const { trainerFiles, mediaDir } = await this.shared(this.projects.folderFor(trainerConfig));
      const ofConfig = await this.own({ data: trainerConfig });
      return {
        ...(trainerFiles && { trainerFiles }),
        ...(mediaDir && { mediaDir }),
        ...ofConfig,
        ...own,
        trainerConfig,
      };
    }
    const name = own.tokenizer === undefined ? await tokenizerInManifest(ref.data) : undefined;
    const made = name && (await this.findTokenizer(name, ref));
    if (made !== undefined) own.tokenizer = made;
    const shared = await this.shared(this.projects.folderFor(ref.data));
    const hasOtherTokenizer = own.tokenizer !== undefined && own.tokenizer !== shared.tokenizer;
    const inherited = Object.entries(shared).filter(([key]) => !(hasOtherTokenizer && OF_THE_TOKENIZER.includes(key)));
    return { ...Object.fromEntries(inherited), ...own };
  }

  private async findTokenizer(name: string, { data }: DatasetRef): Promise<string | undefined> {
    const { tokenizer } = await this.shared(this.projects.folderFor(data));
    return (
      tokenizerNamed(name, tokenizer ? [tokenizer] : []) ??
      tokenizerNamed(name, [...(await this.projects.listed("tokenizers")), ...(await discover("tokenizers"))])
    );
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

function resolved({ ...settings }: DatasetSettings, folder: string): DatasetSettings {
  if (settings.tokenizer) settings.tokenizer = editorSpelling(resolveTokenizer(settings.tokenizer, folder));
  for (const name of ["template", "trainerConfig", "trainerFiles", "mediaDir"] as const)
    if (settings[name]) settings[name] = editorSpelling(resolveSource(settings[name], folder));
  return settings;
}

function changesAt(path: Change[0], changes: DatasetSettings, folder: string): Change[] {
  return Object.entries(withStoredPaths(changes, folder)).map(([name, value]) => [[...path, name], value]);
}

function refIn(entry: DatasetEntry, folder: string): DatasetRef {
  return { ...refOf(entry), data: editorSpelling(resolveSource(entry.data, folder)) };
}

function indexOf(ref: DatasetRef, entries: DatasetEntry[], folder: string): number {
  return entries.findIndex((entry) => keyOf(refIn(entry, folder)) === keyOf(ref));
}
