import { isAbsolute, resolve } from "node:path";
import { setTimeout as letOthersRun } from "node:timers/promises";
import * as vscode from "vscode";
import { isRemote } from "../../contracts/address";
import { InputError } from "../../contracts/errors";
import type { MixerRequests } from "../../contracts/mixer-view";
import type { Problem } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import type { ReportEntry, ReportEvent, ReportFailure, ReportRequests } from "../../contracts/report-view";
import type { StatsReport } from "../../contracts/stats";
import { hasTrainer } from "../../contracts/trainer-names";
import type { Handlers } from "../../contracts/view";
import { baseFolder } from "../choose-output";
import { showsDataset } from "../datasets/pick-dataset";
import { keyOf, labelOf, modelLabel, placeOf, tokenizerLabel } from "../datasets/ref";
import { InputWatcher, saveEdits, watchSource } from "../files";
import type { Mixer } from "../mix/mixer";
import { openPosition } from "../open-position";
import type { Services } from "../services";
import { chooseTrainer } from "../trainers/pick-trainer";
import { attachView, createPanel, type View } from "../webview";
import { withRelativePaths } from "./relative-paths";
import type { ReportStore } from "./store";

export const REPORT_VIEW_TYPE = "tokenloom.report";

/** The page names the dataset itself, and may be shared. */
const withoutFile = (problem: Problem): Problem => ({ ...problem, at: { ...problem.at, file: "" } });

/** The report of one dataset, or of several side by side. */
export class ReportPanel {
  private static readonly all = new Map<string, ReportPanel>();
  private shown?: { panel: vscode.WebviewPanel; view: View<ReportEvent>; inputs: InputWatcher };
  /** Of several datasets, those that could not be counted. */
  private readonly failed = new Map<DatasetRef, Problem>();
  private working?: Promise<void>;
  private partial?: ReportEntry;
  private numUpdates = 0;

  static of(services: Services, store: ReportStore, refs: DatasetRef[]): ReportPanel {
    const key = refs.map(keyOf).join();
    const panel = ReportPanel.all.get(key) ?? new ReportPanel(services, store, refs);
    ReportPanel.all.set(key, panel);
    return panel;
  }

  private constructor(
    private readonly services: Services,
    private readonly store: ReportStore,
    private readonly refs: DatasetRef[],
  ) {}

  /** Computes the reports (`always`, or only those that are missing or stale) and shows them. */
  async open(always: boolean): Promise<void> {
    if (this.working) {
      this.shown?.panel.reveal();
      return;
    }
    this.working = this.compute(always);
    try {
      await this.working;
    } catch (error) {
      this.partial = undefined;
      if (!(await this.entries())) this.shown?.panel.dispose();
      throw error;
    } finally {
      this.working = this.partial = undefined;
      await this.update();
    }
  }

  /** Shows the last report as it is, stale or not, and computes only if there is none. */
  async showStored(): Promise<void> {
    if (await this.store.digest(this.refs[0])) this.reveal();
    else await this.open(true);
  }

  adopt(panel: vscode.WebviewPanel): View<ReportEvent> {
    const view: View<ReportEvent> = attachView<ReportRequests & MixerRequests, ReportEvent>(
      this.services,
      panel,
      "report",
      {
        ...this.handlers(),
        ...this.mixerHandlers(() => view.signal),
      },
    );
    const update = (): void => void this.services.guard(() => this.update());
    const updateFor = (ref: DatasetRef): unknown => this.refs.some((own) => keyOf(own) === keyOf(ref)) && update();
    const inputs = new InputWatcher(update);
    view.own(
      inputs,
      this.services.datasets.onDidChange(updateFor),
      this.store.onDidChange((ref) => this.working || updateFor(ref)),
      ...this.refs.map(({ data }) => watchSource(data, update)),
      panel.onDidChangeViewState(() => panel.active && update()),
    );
    panel.onDidDispose(() => {
      this.shown = undefined;
    });
    if (this.refs.length === 1) showsDataset(panel, () => this.refs[0]);
    this.shown = { panel, view, inputs };
    return view;
  }

  private reveal(): View<ReportEvent> {
    this.shown?.panel.reveal();
    const title =
      this.refs.length === 1 ? `Statistics: ${labelOf(this.refs[0])}` : `Statistics: ${this.refs.length} datasets`;
    return this.shown?.view ?? this.adopt(createPanel(this.services, REPORT_VIEW_TYPE, title));
  }

  private async compute(always: boolean): Promise<void> {
    const { datasets } = this.services;
    await datasets.ensureTokenizer(...this.refs);
    for (const { data } of this.refs) await saveEdits(data);
    // Now, because this would block the host twice as long while the window is busy with a new view.
    await import("zod");
    await letOthersRun();
    await import("../../contracts/stats");
    await letOthersRun();
    // The page loads while the job runs. Closing it cancels the job.
    const { signal } = this.reveal();
    void this.update();
    this.failed.clear();
    for (const ref of this.refs) {
      const last = !always && (await this.store.digest(ref))?.isStale === false && (await this.store.read(ref));
      // Image files are too many to stamp.
      const isFresh = last && !last.reads_image_files;
      const onPartial = this.refs.length === 1 ? await this.partialsOf(ref) : undefined;
      const count = (): Promise<void> => this.store.compute(ref, signal, { onPartial });
      try {
        if (!isFresh) await (this.refs.length > 1 ? count() : datasets.use(ref, count));
      } catch (error) {
        if (!(error instanceof InputError) || this.usable.length === 1) throw error;
        this.failed.set(ref, error.problem);
      }
    }
  }

  private async partialsOf(ref: DatasetRef): Promise<(result: unknown) => void> {
    const { maxLength, overflow } = await this.services.datasets.options(ref);
    return (result) => {
      const report = withRelativePaths(result as StatsReport, baseFolder(ref.data));
      this.partial = {
        label: labelOf(ref),
        tokenizerLabel: tokenizerLabel(report.tokenizer.name),
        report,
        isStale: false,
        isPartial: true,
        saved: { maxLength: report.trainer?.max_length ?? maxLength, overflow },
      };
      void this.services.guard(() => this.update());
    };
  }

  private get usable(): DatasetRef[] {
    return this.refs.filter((ref) => !this.failed.has(ref));
  }

  private get failures(): ReportFailure[] {
    return [...this.failed].map(([ref, problem]) => ({ label: labelOf(ref), problem: withoutFile(problem) }));
  }

  private async entries(): Promise<ReportEntry[] | undefined> {
    const entries: ReportEntry[] = [];
    for (const ref of this.usable) {
      const [digest, report, { maxLength, overflow }] = await Promise.all([
        this.store.digest(ref),
        this.store.read(ref),
        this.services.datasets.options(ref),
      ]);
      if (!digest || !report) return undefined;
      if (!digest.isStale) this.shown?.inputs.add(digest.stamps ?? {});
      const hasNamesake = this.refs.some((other) => other !== ref && labelOf(other) === labelOf(ref));
      entries.push({
        label: hasNamesake && placeOf(ref.data) ? `${labelOf(ref)} (${placeOf(ref.data)})` : labelOf(ref),
        tokenizerLabel: report.trainer
          ? tokenizerLabel(digest.options.tokenizer ?? report.tokenizer.name)
          : modelLabel(digest.options),
        warnings: digest.warnings?.map(withoutFile),
        report: withRelativePaths(report, baseFolder(ref.data)),
        isStale: digest.isStale,
        saved: report.trainer
          ? { maxLength: report.trainer.max_length ?? undefined, overflow: report.overflow }
          : { maxLength, overflow },
      });
    }
    return entries;
  }

  private async update(): Promise<void> {
    const turn = ++this.numUpdates;
    const entries = this.shown && (this.partial ? [this.partial] : await this.entries());
    if (turn !== this.numUpdates) return;
    const isWorking = this.working !== undefined;
    const title = `Counting the tokens of ${this.refs.map(labelOf).join(", ")}`;
    const waiting: ReportEvent = isWorking ? { type: "working", title } : { type: "missing" };
    this.shown?.view.post(
      entries ? { type: "show", datasets: this.refs, entries, failures: this.failures, isWorking } : waiting,
    );
  }

  private mixerHandlers(signal: () => AbortSignal): Omit<Handlers<MixerRequests>, "ready"> {
    const mixer = async (): Promise<Mixer> => {
      const sources = await Promise.all(this.usable.map((ref) => this.store.optionsOf(ref)));
      return new (await import("../mix/mixer")).Mixer(this.services, sources);
    };
    return {
      measureMix: async () => (await mixer()).measure(signal()),
      keepMix: async (settings) => (await mixer()).keep(settings),
      mixOptions: async (action) => (await mixer()).changeOptions(action),
      writeMix: async (settings) => (await mixer()).write(settings),
    };
  }

  private handlers(): Handlers<ReportRequests> {
    const { datasets, projects } = this.services;
    // Rows are opened with the options that they were counted with, so that they are the rows that were counted.
    const optionsAt = async (index: number): Promise<object> => ({
      ...(await this.store.digest(this.usable[index]))?.options,
    });
    return {
      ready: () => this.update(),
      recompute: () => this.open(true),
      options: async () =>
        (await import("./options")).changeOptions(this.services, this.usable[0], () => this.open(true)),
      chooseTokenizer: () => datasets.chooseTokenizer(...this.refs).then(() => this.open(false)),
      chooseTrainer: async () => (await chooseTrainer(this.services, this.refs)) && this.open(false),
      browse: async ({ index, ...rows }) =>
        vscode.commands.executeCommand("tokenloom.browseRows", {
          ...(await optionsAt(index)),
          lengths: undefined,
          ...rows,
        }),
      remedy: ({ index, action }) => {
        const dataset = [...this.usable, ...this.failed.keys()][index];
        const retry = (other = dataset): Promise<unknown> => {
          const refs = this.refs.map((ref) => (ref === dataset ? other : ref));
          return this.services.guard(() => ReportPanel.of(this.services, this.store, refs).open(false));
        };
        return vscode.commands.executeCommand("tokenloom.takeAction", action, { dataset, retry });
      },
      open: async (at) => {
        const file =
          isRemote(at.file) || !isAbsolute(this.usable[0].data)
            ? at.file
            : resolve(baseFolder(this.usable[0].data), at.file);
        return openPosition({ ...at, file }, await optionsAt(0));
      },
      openReport: (index) => vscode.commands.executeCommand("tokenloom.showReport", this.usable[index]),
      saveLimit: async ({ maxLength, overflow }) => {
        const [ref] = this.usable;
        if (!hasTrainer(await datasets.options(ref))) return datasets.change([ref], { maxLength, overflow });
        await datasets.change([ref], { maxLength });
        return this.open(false);
      },
      saveRecipe: async (limit) => {
        const { statsJob } = await import("../../contracts/stats");
        const options = await this.store.optionsOf(this.usable[0]);
        return projects.saveRecipe(statsJob, { ...options, ...(!hasTrainer(options) && limit) });
      },
      export: async (limit) => {
        const { exportReport } = await import("./export");
        const entries = await this.entries();
        return entries && exportReport(this.services, this.refs, { entries, failures: this.failures, limit });
      },
      next: (command) => vscode.commands.executeCommand(`tokenloom.${command}`, this.usable[0]),
    };
  }
}
