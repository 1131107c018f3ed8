// The read-only editor of a .task or .litertlm.
import { basename } from "node:path";
import * as vscode from "vscode";
import { inspectJob } from "../../contracts/bundle";
import type { BundleEvent, BundleRequests } from "../../contracts/bundle-view";
import { InputError } from "../../contracts/errors";
import { tokenizerLabel } from "../datasets/ref";
import { problemText } from "../failures";
import { watchSource } from "../files";
import { offerNext } from "../notify";
import { isSamePath } from "../paths";
import type { Services } from "../services";
import { attachView, type View } from "../webview";
import { build, convert, extract, rebuild } from "./actions";
import { comparisonOf, setComparison } from "./comparisons";

export function showBundle(services: Services, uri: vscode.Uri, panel: vscode.WebviewPanel): void {
  const bundle = uri.fsPath;
  const name = basename(bundle);
  const refresh = (): void => view.post({ name });

  async function inspect(): Promise<ReturnType<BundleRequests["inspect"]>> {
    const comparison = comparisonOf(services, bundle);
    try {
      const request = { title: `Reading ${name}`, quiet: true, signal: view.signal };
      const report = await services.jobs.run(inspectJob, { ...comparison, bundle }, request);
      return { report, training: comparison.tokenizer && tokenizerLabel(comparison.tokenizer) };
    } catch (error) {
      // Training's files may have moved, and the bundle can be shown without them.
      if (!(error instanceof InputError) || !comparison.tokenizer || isSamePath(error.problem.at.file, bundle))
        throw error;
      offerNext(
        `${name} is not compared with training. ${problemText(error.problem)}`,
        [{ title: "Compare Again…", run: compare }],
        "warning",
      );
      await setComparison(services, bundle, undefined);
      return inspect();
    }
  }

  async function compare(): Promise<void> {
    const tokenizer = await services.datasets.pickTokenizer(
      "Compare with Training",
      comparisonOf(services, bundle).tokenizer,
    );
    const again = { title: "Choose Again…", run: compare };
    if (!tokenizer) return offerNext("No model was trained with the built-in tokenizer.", [again]);
    await setComparison(services, bundle, { tokenizer });
    return refresh();
  }

  const view: View<BundleEvent> = attachView<BundleRequests, BundleEvent>(services, panel, "bundle", {
    ready: refresh,
    inspect,
    extract: () => extract(services, bundle),
    rebuild: () => rebuild(services, bundle),
    convert: () => convert(services, bundle),
    build: () => build(services, bundle, true),
    openAsText: () => vscode.commands.executeCommand("vscode.openWith", uri, "default"),
    compare,
  });
  view.own(watchSource(bundle, refresh));
}
