import * as vscode from "vscode";
import { type CheckResult, checkJob } from "../../contracts/check";
import type { DatasetRef } from "../../contracts/project";
import { formatCount, formatNumber } from "../../contracts/wording";
import type { DatasetOptions } from "../datasets/datasets";
import { pickDataset } from "../datasets/pick-dataset";
import { type DatasetTarget, keyOf, labelOf } from "../datasets/ref";
import { saveEdits } from "../files";
import { type NextStep, offerNext } from "../notify";
import { isSamePath } from "../paths";
import { stampOf } from "../report/stamp";
import type { Services } from "../services";
import { ProblemsPanel } from "./problems";
import { checkSettings, configuration } from "./settings";

export interface LastCheck {
  ref: DatasetRef;
  /** The evaluation set, as options of the job. */
  evaluation: { against?: string[]; againstConfig?: string; againstSplit?: string };
  /** Nothing once another program has changed the data. */
  counts?: CheckResult["counts"];
}

/** Checks datasets, and keeps the problems of those that it has checked up to date. */
export class Checker {
  private readonly panel: ProblemsPanel;
  private readonly checked = new Map<string, LastCheck>();
  private readonly running = new Map<string, AbortController>();

  constructor(private readonly services: Services) {
    this.panel = new ProblemsPanel(services.context);
    services.context.subscriptions.push(
      this.panel.onDidOutdate((ref) => delete this.lastCheck(ref)?.counts),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        if (configuration().get("onSave"))
          this.checkAgain((ref) => isSamePath(ref.data, uri.fsPath) || this.panel.shows(ref, uri));
      }),
      services.datasets.onDidChange((changed) => this.checkAgain((ref) => keyOf(ref) === keyOf(changed))),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (!event.affectsConfiguration("tokenloom.check")) return;
        this.panel.hide(checkSettings().ignore);
        this.checkAgain(() => true);
      }),
    );
  }

  lastCheck(ref: DatasetRef): LastCheck | undefined {
    return this.checked.get(keyOf(ref));
  }

  async check(target: DatasetTarget, chosen?: LastCheck["evaluation"]): Promise<void> {
    const ref = await this.services.datasets.resolve(target);
    const evaluation = chosen ?? this.lastCheck(ref)?.evaluation ?? {};
    await this.services.datasets.ensureTokenizer(ref);
    await saveEdits(ref.data);
    const { result, options } = await this.services.datasets.use(ref, async (options) => ({
      result: await this.run(ref, options, evaluation, false),
      options,
    }));
    const { num_errors, num_warnings, num_instances, num_skipped, problems } = result;
    const place = `${formatCount(num_instances + num_skipped, "row")} of ${labelOf(ref)}`;
    const recipe = { ...options, ...checkSettings(), ...evaluation };
    const save: NextStep = {
      title: "Save as Recipe",
      run: () => this.services.projects.saveRecipe(checkJob, recipe, `Check ${labelOf(ref)}`),
    };
    if (num_errors + num_warnings === 0) return offerNext(`No problems in ${place}.`, [save]);
    await vscode.commands.executeCommand("workbench.panel.markers.view.focus");
    const unlisted =
      problems.length < num_errors + num_warnings ? ` The first ${formatNumber(problems.length)} are listed.` : "";
    offerNext(
      `${formatCount(num_errors, "error")} and ${formatCount(num_warnings, "warning")} in ${place}.${unlisted}`,
      [{ title: "Clean Dataset…", command: "tokenloom.cleanDataset", args: [ref] }, save],
      num_errors > 0 ? "warning" : "info",
    );
  }

  async checkOverlap(target: DatasetTarget): Promise<void> {
    const { datasets } = this.services;
    const ref = await datasets.resolve(target);
    const others = (await datasets.all()).filter((other) => keyOf(other) !== keyOf(ref));
    const { data, config, split } = await pickDataset(others, `Evaluation Set for ${labelOf(ref)}`);
    await this.check(ref, { against: [data], againstConfig: config, againstSplit: split });
  }

  clear(): void {
    for (const run of this.running.values()) run.abort();
    this.checked.clear();
    this.panel.clear();
  }

  async ignore(code: string): Promise<void> {
    const ignored = new Set([...configuration().get<string[]>("ignore", []), code]);
    const { Global, Workspace } = vscode.ConfigurationTarget;
    await configuration().update("ignore", [...ignored], vscode.workspace.workspaceFolders ? Workspace : Global);
  }

  /** A file too large for the text editor takes too long to check unasked. */
  private checkAgain(isAffected: (ref: DatasetRef) => boolean): void {
    for (const { ref, evaluation } of this.checked.values()) {
      if (!isAffected(ref) || this.panel.isListed(ref)) continue;
      void this.services.guard(async () => this.run(ref, await this.services.datasets.options(ref), evaluation, true));
    }
  }

  private async run(
    ref: DatasetRef,
    options: DatasetOptions,
    evaluation: LastCheck["evaluation"],
    quiet: boolean,
  ): Promise<CheckResult> {
    const key = keyOf(ref);
    this.running.get(key)?.abort();
    const cancel = new AbortController();
    this.running.set(key, cancel);
    const request = { title: `Checking ${labelOf(ref)}`, quiet, signal: cancel.signal };
    const stamp = await stampOf(ref.data);
    const result = await this.services.jobs.run(checkJob, { ...options, ...checkSettings(), ...evaluation }, request);
    this.checked.set(key, { ref, evaluation, counts: result.counts });
    await this.panel.show(options, result.problems, stamp);
    return result;
  }
}
