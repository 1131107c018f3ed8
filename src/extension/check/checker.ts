import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { type CheckResult, checkJob } from "../../contracts/check";
import type { JobInput } from "../../contracts/job";
import { optionLabel } from "../../contracts/option-labels";
import type { DatasetRef } from "../../contracts/project";
import { describeTrainer } from "../../contracts/trainer-names";
import { formatCount, formatNumber } from "../../contracts/wording";
import { hasWildcard } from "../../io/glob";
import { dataStamp } from "../data-stamp";
import type { DatasetOptions } from "../datasets/datasets";
import { pickDataset } from "../datasets/pick-dataset";
import { type DatasetTarget, keyOf, labelOf, modelLabel, tokenizerLabel } from "../datasets/ref";
import { InputWatcher, saveEdits, stampsBeside } from "../files";
import { type NextStep, offerNext } from "../notify";
import type { Choices } from "../options/choices";
import { choicesOf } from "../options/choices-of";
import { runWithOptions } from "../options/list";
import { isSamePath } from "../paths";
import type { Services } from "../services";
import { ProblemsPanel } from "./problems";
import { checkSettings, configuration } from "./settings";

export type CheckInput = JobInput<typeof checkJob> & DatasetOptions;

interface LastCheck {
  ref: DatasetRef;
  /** Nothing once the data, the model or a setting has changed. */
  result?: CheckResult;
  inputs: InputWatcher;
}

const NO_EVALUATION = {
  against: undefined,
  againstField: undefined,
  againstConfig: undefined,
  againstSplit: undefined,
};

/** Checks datasets, and keeps the problems of those that it has checked up to date. */
export class Checker {
  private readonly panel: ProblemsPanel;
  private readonly checked = new Map<string, LastCheck>();
  /** A check that the user asked for ends in a message, so no check of our own may cancel it. */
  private asked: Promise<unknown> = Promise.resolve();
  private readonly running = new Map<string, AbortController>();

  constructor(private readonly services: Services) {
    this.panel = new ProblemsPanel(services.context);
    services.context.subscriptions.push(
      this.panel.onDidOutdate((ref) => delete this.checked.get(keyOf(ref))?.result),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        const isSaved = (ref: DatasetRef): boolean => isSamePath(ref.data, uri.fsPath) || this.panel.shows(ref, uri);
        for (const last of this.checked.values()) if (isSaved(last.ref)) delete last.result;
        if (configuration().get("onSave")) this.checkAgain(isSaved);
      }),
      services.datasets.onDidChange((changed) => this.checkAgain((ref) => keyOf(ref) === keyOf(changed))),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (!event.affectsConfiguration("tokenloom.check")) return;
        this.panel.hide(checkSettings().ignore);
        this.checkAgain((ref) => !this.panel.isListed(ref));
      }),
    );
  }

  lastResult(ref: DatasetRef): CheckResult | undefined {
    return this.checked.get(keyOf(ref))?.result;
  }

  /** The dataset's settings with what was last chosen for its check. An evaluation set that has gone is forgotten. */
  async choices(ref: DatasetRef): Promise<Choices> {
    const choices = await choicesOf(this.services, { job: checkJob, dataset: ref, defaults: checkSettings() });
    const { against = [] } = choices.values as CheckInput;
    const gone = against.find((set) => isAbsolute(set) && !hasWildcard(set) && !existsSync(set));
    if (!gone) return choices;
    await choices.change(NO_EVALUATION);
    const message = `The evaluation set ${labelOf({ data: gone })} has moved, so ${labelOf(ref)} is checked without it.`;
    offerNext(message, [{ title: "Choose the Set…", command: "tokenloom.checkOverlap", args: [ref] }], "warning");
    return choices;
  }

  async check(target: DatasetTarget, preset?: Partial<CheckInput>, startsAtOnce = true): Promise<void> {
    const ref = await this.services.datasets.resolveTraining(target);
    await this.choices(ref);
    await runWithOptions<typeof checkJob, CheckInput>(this.services, {
      job: checkJob,
      title: `Check ${labelOf(ref)}`,
      start: "Check",
      dataset: ref,
      needsModel: true,
      startsAtOnce,
      defaults: checkSettings(),
      preset,
      first: ["against", "ignore", "only", "tokenizer", "maxLength"],
      run: async (options) => this.announce(ref, options, await this.runAsked(ref, options)),
    });
  }

  async checkOverlap(target: DatasetTarget): Promise<void> {
    const { datasets } = this.services;
    const ref = await datasets.resolve(target);
    const others = (await datasets.all()).filter((other) => keyOf(other) !== keyOf(ref));
    const { data, config, split } = await pickDataset(others, `Evaluation Set for ${labelOf(ref)}`);
    await this.check(ref, { ...NO_EVALUATION, against: [data], againstConfig: config, againstSplit: split });
  }

  clear(): void {
    for (const run of this.running.values()) run.abort();
    for (const { inputs } of this.checked.values()) inputs.dispose();
    this.checked.clear();
    this.panel.clear();
  }

  async ignore(code: string): Promise<void> {
    const before = configuration().get<string[]>("ignore", []);
    const { Global, Workspace } = vscode.ConfigurationTarget;
    const save = (codes: string[]): Thenable<void> =>
      configuration().update("ignore", [...new Set(codes)], vscode.workspace.workspaceFolders ? Workspace : Global);
    await save([...before, code]);
    offerNext(`Turned off ${code} in the setting tokenloom.check.ignore.`, [
      { title: "Undo", run: () => save(before) },
    ]);
  }

  runAsked(ref: DatasetRef, options: CheckInput): Promise<CheckResult> {
    const result = this.run(ref, options, false);
    this.asked = Promise.allSettled([this.asked, result]);
    return result;
  }

  private async run(ref: DatasetRef, options: CheckInput, quiet: boolean): Promise<CheckResult> {
    const key = keyOf(ref);
    this.running.get(key)?.abort();
    const cancel = new AbortController();
    this.running.set(key, cancel);
    if (!quiet) await saveEdits(ref.data);
    const inputs =
      this.checked.get(key)?.inputs ?? new InputWatcher(() => this.checkAgain((other) => keyOf(other) === key));
    const stamp = await dataStamp(ref.data);
    const result = await this.services.jobs.run(checkJob, options, {
      title: `Checking ${labelOf(ref)}`,
      quiet,
      signal: cancel.signal,
      onInputs: (stamps) => inputs.add(stampsBeside(ref.data, stamps)),
    });
    this.checked.set(key, { ref, result, inputs });
    await this.panel.show(options, result.problems, stamp);
    return result;
  }

  /** It says what was checked and how, with all that an earlier choice still decides. */
  private async announce(ref: DatasetRef, options: CheckInput, result: CheckResult): Promise<void> {
    const { num_errors, num_warnings, num_instances, num_skipped, counts, problems } = result;
    const { against = [], ignore = [], only = [] } = options;
    const others = (await this.choices(ref)).names.filter((name) => !/^(against.*|ignore|only|tokenizer)$/.test(name));
    const numListed = problems.reduce((sum, finding) => sum + (finding.num_rows ?? 1), 0);
    const numFound = Object.values(counts).reduce((sum, count) => sum + count, 0);
    const found =
      num_errors + num_warnings === 0
        ? "No problems"
        : `${formatCount(num_errors, "error")} and ${formatCount(num_warnings, "warning")}`;
    const model = result.trainer
      ? `${tokenizerLabel(result.tokenizer?.name)} · ${describeTrainer(result.trainer)}`
      : modelLabel(options);
    const sentences = [
      `${found} in ${formatCount(num_instances + num_skipped, "row")} of ${labelOf(ref)} (${model}).`,
      numListed < numFound && `The first ${formatNumber(problems.length)} are listed.`,
      against.length > 0 && `Checked against ${against.map((data) => labelOf({ data })).join(", ")}.`,
      only.length > 0 ? `Only ${only.join(", ")}.` : ignore.length > 0 && `Turned off: ${ignore.join(", ")}.`,
      others.length > 0 && `With your choice of: ${others.map(optionLabel).join(", ")}.`,
    ];
    const steps: NextStep[] = [
      ...(problems.length > 0 ? [{ title: "Clean Dataset…", command: "tokenloom.cleanDataset", args: [ref] }] : []),
      { title: "Options…", run: () => this.services.guard(() => this.check(ref, {}, false)) },
      {
        title: "Save as Recipe",
        run: () => this.services.projects.saveRecipe(checkJob, options, `Check ${labelOf(ref)}`),
      },
    ];
    if (problems.length > 0) await vscode.commands.executeCommand("workbench.panel.markers.view.focus");
    offerNext(sentences.filter(Boolean).join(" "), steps, num_errors > 0 ? "warning" : "info");
  }

  /** A file too large for the text editor takes too long to check unasked, so its findings go. */
  private checkAgain(isAffected: (ref: DatasetRef) => boolean): void {
    for (const last of this.checked.values()) {
      const { ref } = last;
      if (!isAffected(ref)) continue;
      delete last.result;
      if (this.panel.isListed(ref) || !existsSync(ref.data)) this.panel.drop(ref);
      else
        void this.services.guard(async () => {
          await this.asked;
          await this.run(ref, (await this.choices(ref)).values as CheckInput, true);
        });
    }
  }
}
