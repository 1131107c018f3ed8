// The read-only editor of a .task or .litertlm.
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { type BundleReport, inspectJob } from "../../contracts/bundle";
import type { BundleAction, FromBundleView, ToBundleView } from "../../contracts/bundle-view";
import { CancelledError, InputError, messageOf } from "../../contracts/errors";
import { tokenizerLabel } from "../datasets/ref";
import { problemText } from "../failures";
import { offerNext } from "../notify";
import type { Services } from "../services";
import { attachView } from "../webview";
import { build, convert, extract, rebuild } from "./actions";
import { comparisonOf, setComparison } from "./comparisons";

export function showBundle(services: Services, uri: vscode.Uri, panel: vscode.WebviewPanel): void {
  const bundle = uri.fsPath;
  const name = basename(bundle);
  let reading = new AbortController();

  async function inspect(signal: AbortSignal): Promise<BundleReport> {
    const comparison = comparisonOf(services, bundle);
    try {
      return await services.jobs.run(
        inspectJob,
        { ...comparison, bundle },
        { title: `Reading ${name}`, quiet: true, signal },
      );
    } catch (error) {
      // Training's files may have moved, and the bundle can be shown without them.
      if (!(error instanceof InputError) || !comparison.tokenizer || error.problem.at.file === bundle) throw error;
      offerNext(`${name} is not compared with training. ${problemText(error.problem)}`, [], "warning");
      await setComparison(services, bundle, undefined);
      return inspect(signal);
    }
  }

  async function refresh(): Promise<void> {
    reading.abort();
    reading = new AbortController();
    try {
      const report = await inspect(AbortSignal.any([reading.signal, view.signal]));
      const { tokenizer } = comparisonOf(services, bundle);
      view.post({ type: "report", name, report, training: tokenizer && tokenizerLabel(tokenizer) });
    } catch (error) {
      if (error instanceof CancelledError) return;
      view.post({
        type: "failed",
        name,
        message: error instanceof InputError ? problemText(error.problem) : messageOf(error),
      });
      if (!(error instanceof InputError)) throw error;
    }
  }

  const actions: Record<BundleAction, () => unknown> = {
    refresh,
    extract: () => extract(services, bundle),
    rebuild: () => rebuild(services, bundle),
    convert: () => convert(services, bundle),
    build: () => build(services, bundle, true),
    text: () => vscode.commands.executeCommand("vscode.openWith", uri, "default"),
    async compare() {
      const tokenizer = await services.datasets.pickTokenizer(
        "Compare with Training",
        comparisonOf(services, bundle).tokenizer,
      );
      if (!tokenizer) return offerNext("Choose the tokenizer that the model was trained with, not the built-in one.");
      await setComparison(services, bundle, { tokenizer });
      return refresh();
    },
  };
  const view = attachView<ToBundleView, FromBundleView>(services, panel, "bundle", (message) =>
    actions[message.type === "ready" ? "refresh" : message.action](),
  );

  // A name may hold glob characters, so the whole folder is watched.
  const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(dirname(bundle), "*"));
  const changed = ({ fsPath }: vscode.Uri): unknown => fsPath === bundle && services.guard(refresh);
  watcher.onDidChange(changed);
  watcher.onDidCreate(changed);
  panel.onDidDispose(() => watcher.dispose());
}
