import { parse } from "node:path";
import * as vscode from "vscode";
import { messageOf } from "../../contracts/errors";
import { type PairFilter, pairsJob } from "../../contracts/pairs";
import type { FromPairsView, PairsBuild, ToPairsView } from "../../contracts/pairs-view";
import { showsDataset } from "../datasets/pick-dataset";
import { keyOf } from "../datasets/ref";
import type { Services } from "../services";
import { attachView, createPanel, type View } from "../webview";
import { askAndBuild, remember, runBuild } from "./builds";
import { openRow } from "./open-row";
import { ReviewSession } from "./review-session";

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
  private readonly view: View<ToPairsView>;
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
    this.view = attachView<ToPairsView, FromPairsView>(services, panel, "pairs", (message) => this.receive(message));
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
    if (this.isReady) this.greet();
  }

  private greet(): void {
    this.view.post({ type: "build", build: this.build });
    if (this.start === "review") void this.review({ kind: "all" });
    else this.view.post({ type: "report-opens" });
  }

  private async receive(message: FromPairsView): Promise<void> {
    const { services, build } = this;
    switch (message.type) {
      case "ready":
        this.isReady = true;
        return this.greet();
      case "review":
        return this.review(message.filter);
      case "act":
        return this.session?.act(message.action);
      case "export":
      case "drop-identical": {
        await this.session?.settle();
        const change = message.type === "export" ? {} : { dropIdenticalAfterCut: true };
        return this.show(
          await runBuild(services, build.dataset, { ...build.options, ...change, force: true }),
          "report",
        );
      }
      case "change-options":
        return this.show(await askAndBuild(services, build.dataset), "report");
      case "save-recipe":
        await services.projects.saveRecipe(pairsJob, { ...build.options, force: true }, parse(build.options.out).name);
        return;
      case "open-output":
        return vscode.commands.executeCommand("tokenloom.browseRows", { data: message.path });
      case "open-position":
        return openRow(message.at, build.dataset);
    }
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
