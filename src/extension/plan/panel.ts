// Sizes a run, and shows the result in a page that leads back to its options.
import * as vscode from "vscode";
import type { JobInput } from "../../contracts/job";
import { planJob } from "../../contracts/plan";
import type { PlanEvent, PlanRequests } from "../../contracts/plan-view";
import type { Action, Problem } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import type { FileStamps } from "../../io/file-stamps";
import { showsDataset } from "../datasets/pick-dataset";
import { configOf, keyOf, labelOf, tokenizerLabel } from "../datasets/ref";
import { InputWatcher } from "../files";
import { runWithOptions } from "../options/list";
import type { Services } from "../services";
import { attachView, createPanel, type View } from "../webview";

type PlanInput = JobInput<typeof planJob>;

const panels = new Map<string, PlanPanel>();

/** A trainer's config has the settings already, so its plan is made at once. */
export function planRun(
  services: Services,
  ref: DatasetRef,
  preset?: Partial<PlanInput>,
  startsAtOnce = configOf(ref) !== undefined,
): Promise<void> {
  const usual = (name: keyof PlanInput, value: string) => ({
    show: (values: PlanInput) =>
      values[name] !== undefined ? undefined : (values.trainer ?? values.trainerConfig) ? "The trainer's" : value,
  });
  return runWithOptions(services, {
    job: planJob,
    title: `Plan a Run on ${labelOf(ref)}`,
    start: "Plan",
    dataset: ref,
    needsModel: true,
    startsAtOnce,
    preset,
    first: [
      "batchSize",
      "gradientAccumulation",
      "devices",
      "epochs",
      "maxLength",
      "pack",
      "tokensPerSecond",
      "pricePerHour",
    ],
    custom: {
      batchSize: usual("batchSize", "8"),
      gradientAccumulation: usual("gradientAccumulation", "1"),
      epochs: usual("epochs", "1"),
    },
    async run(options) {
      const warnings: Problem[] = [];
      const stamps: FileStamps = {};
      const plan = await services.jobs.run(planJob, options, {
        title: `Planning a run on ${labelOf(ref)}`,
        onWarning: (problem) => warnings.push(problem),
        onInputs: (read) => Object.assign(stamps, read),
      });
      plan.tokenizer.name = tokenizerLabel(plan.tokenizer.name);
      const panel = panels.get(keyOf(ref)) ?? new PlanPanel(services, ref);
      panel.show({ type: "show", label: labelOf(ref), plan, warnings, isStale: false }, options, stamps);
    },
  });
}

class PlanPanel {
  private readonly panel: vscode.WebviewPanel;
  private readonly view: View<PlanEvent>;
  private readonly inputs = new InputWatcher(() => this.post(true));
  private last?: { event: PlanEvent; options: PlanInput };

  constructor(services: Services, ref: DatasetRef) {
    const again = (): Promise<void> => planRun(services, ref, {}, true);
    this.panel = createPanel(services, "tokenloom.plan", `Plan: ${labelOf(ref)}`);
    this.view = attachView<PlanRequests & { takeAction(action: Action): void }, PlanEvent>(
      services,
      this.panel,
      "plan",
      {
        ready: () => this.post(),
        options: () => planRun(services, ref, {}, false),
        again,
        saveRecipe: () => this.last && services.projects.saveRecipe(planJob, this.last.options),
        takeAction: (action) =>
          vscode.commands.executeCommand("tokenloom.takeAction", action, { dataset: ref, retry: again }),
      },
    );
    showsDataset(this.panel, () => ref);
    panels.set(keyOf(ref), this);
    this.view.own(
      this.inputs,
      services.datasets.onDidChange((changed) => keyOf(changed) === keyOf(ref) && this.post(true)),
      { dispose: () => panels.delete(keyOf(ref)) },
    );
  }

  show(event: PlanEvent, options: PlanInput, stamps: FileStamps): void {
    this.last = { event, options };
    this.inputs.add(stamps);
    this.panel.reveal();
    this.post();
  }

  private post(isStale = false): void {
    if (!this.last) return;
    this.last.event.isStale ||= isStale;
    this.view.post(this.last.event);
  }
}
