import { parse } from "node:path";
import * as vscode from "vscode";
import { messageOf } from "../../contracts/errors";
import { type PairFilter, type PairsInput, pairsJob } from "../../contracts/pairs";
import type { PairsBuild, PairsEvent, PairsRequests } from "../../contracts/pairs-view";
import { showsDataset } from "../datasets/pick-dataset";
import { keyOf } from "../datasets/ref";
import { choicesOf } from "../options/choices-of";
import type { Services } from "../services";
import { attachView, createPanel, type View } from "../webview";
import { remember, runBuild } from "./builds";
import { openRow } from "./open-row";
import { ReviewSession } from "./review-session";
import { askAndBuild } from "./setup";

/** One for each dataset. */
const panels = new Map<string, PairsPanel>();

export function showPanel(services: Services, build: PairsBuild, start: "report" | "review"): void {
  const panel =
    panels.get(keyOf(build.dataset)) ?? new PairsPanel(services, createPanel(services, "tokenloom.pairs", ""), build);
  panel.show(build, start);
}

export function restorePanel(services: Services, panel: vscode.WebviewPanel, build: PairsBuild): void {
  if (panels.has(keyOf(build.dataset))) panel.dispose();
  else new PairsPanel(services, panel, build);
}

class PairsPanel {
  private readonly view: View<PairsEvent>;
  private session?: ReviewSession;
  private isReady = false;
  private start: "report" | "review" = "report";

  constructor(
    private readonly services: Services,
    private readonly panel: vscode.WebviewPanel,
    private build: PairsBuild,
  ) {
    const key = keyOf(build.dataset);
    panels.set(key, this);
    panel.title = `Pairs: ${build.label}`;
    this.view = attachView<PairsRequests, PairsEvent>(services, panel, "pairs", {
      ready: () => {
        this.isReady = true;
        this.sendBuild();
      },
      review: (filter) => this.review(filter),
      act: (action) => this.session?.act(action),
      export: () => this.export({}),
      dropIdentical: () => this.export({ dropIdenticalAfterCut: true }),
      changeOptions: () => askAndBuild(services, build.dataset, (next) => this.show(next, "report")),
      saveRecipe: () => services.projects.saveRecipe(pairsJob, this.build.options, parse(this.build.options.out).name),
      openOutput: (data) => vscode.commands.executeCommand("tokenloom.browseRows", { data }),
      openPosition: (at) => openRow(at, build.dataset),
    });
    showsDataset(panel, () => build.dataset);
    panel.onDidDispose(() => {
      panels.delete(key);
      this.session?.close();
    });
  }

  show(build: PairsBuild, start: "report" | "review"): void {
    this.session?.close();
    this.session = undefined;
    this.build = build;
    this.start = start;
    if (this.view.signal.aborted) return;
    this.panel.reveal();
    if (this.isReady) this.sendBuild();
  }

  private sendBuild(): void {
    this.view.post({ type: "build", build: this.build });
    if (this.start === "review") void this.review({ kind: "all" });
    else this.view.post({ type: "report-opens" });
  }

  private async export(change: Partial<PairsInput>): Promise<void> {
    const { dataset, options, report } = this.build;
    await this.session?.settle();
    // The button stands beside the list of these files, and exists to write them again.
    const shown = report.outputs.map(({ path }) => path);
    await (await choicesOf(this.services, { job: pairsJob, dataset })).change(change);
    // What was reviewed is what is written, so the server is not asked for the generations that failed.
    this.show(await runBuild(this.services, dataset, { ...options, ...change, generate: false }, shown), "report");
  }

  private async review(filter: PairFilter): Promise<void> {
    this.view.post({ type: "review-opens", filter });
    this.session ??= new ReviewSession(this.services.jobs, this.build.options, this.view.post, () => this.markStale());
    await this.session
      .open(filter)
      .catch((error) => this.view.post({ type: "review-failed", message: messageOf(error) }));
  }

  private async markStale(): Promise<void> {
    if (this.build.isStale) return;
    this.build = { ...this.build, isStale: true };
    this.view.post({ type: "build", build: this.build });
    await remember(this.services, this.build);
  }
}
