import * as vscode from "vscode";
import { compareJob } from "../../contracts/prepare";
import type { Comparison, ComparisonRequests } from "../../contracts/prepare-view";
import type { DatasetRef } from "../../contracts/project";
import { labelOf, placeOf, tokenizerLabel } from "../datasets/ref";
import { discover } from "../discovery";
import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import { runWithOptions } from "../options/list";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { warnOfRowsLeftOut } from "../skipped-rows";
import { attachView, createPanel, type View } from "../webview";
import { openPlayground } from "./playground";

/** No source is the built-in tokenizer. */
type Source = string | undefined;

export async function compareTokenizers(services: Services, ref: DatasetRef, first: string[]): Promise<void> {
  const { tokenizer } = await services.datasets.options(ref);
  await measure(services, ref, tokenizer ? [...first, tokenizer] : first, (comparison) =>
    attachComparison(
      services,
      createPanel(services, "tokenloom.comparison", `Tokenizers on ${labelOf(ref)}`),
      comparison,
    ),
  );
}

export function attachComparison(services: Services, panel: vscode.WebviewPanel, first: Comparison): void {
  let comparison = first;
  const view: View<Comparison> = attachView<ComparisonRequests, Comparison>(services, panel, "comparison", {
    ready: () => view.post(comparison),
    playground: (index) => openPlayground(services, comparison.tokenizers[index].source),
    skipped: () => warnOfRowsLeftOut(comparison.dataset, comparison.result),
    async choose() {
      const ticked = comparison.tokenizers.map(({ source }) => source);
      await measure(services, comparison.dataset, ticked, (next) => {
        comparison = next;
        view.post(comparison);
      });
    },
  });
}

async function measure(
  services: Services,
  ref: DatasetRef,
  ticked: Source[],
  show: (made: Comparison) => void,
): Promise<void> {
  const title = `Compare Tokenizers on ${labelOf(ref)}`;
  const picked = await pickTokenizers(services, title, ticked);
  await runWithOptions(services, {
    job: compareJob,
    title,
    start: "Compare",
    dataset: ref,
    startsAtOnce: true,
    preset: { tokenizers: picked.filter((source) => source !== undefined), builtIn: picked.includes(undefined) },
    first: ["tokenizers", "builtIn", "field"],
    async run(options) {
      const result = await services.jobs.run(compareJob, options, { title: `Comparing on ${labelOf(ref)}` });
      show(comparisonOf(ref, options.tokenizers, result));
    },
  });
}

function comparisonOf(ref: DatasetRef, tokenizers: string[], result: Comparison["result"]): Comparison {
  const sources = result.tokenizers.map((_, index): Source => tokenizers[index]);
  const labels = sources.map(tokenizerLabel);
  const labelled = sources.map((source, index) => {
    const isShared = labels.indexOf(labels[index]) !== labels.lastIndexOf(labels[index]);
    return { label: isShared && source ? vscode.workspace.asRelativePath(source) : labels[index], source };
  });
  return { title: labelOf(ref), dataset: ref, tokenizers: labelled, result };
}

async function pickTokenizers({ datasets, projects }: Services, title: string, first: Source[]): Promise<Source[]> {
  const known = [...(await projects.listed("tokenizers")), ...(await discover("tokenizers")), undefined];
  const another = { label: "$(add) Another Tokenizer…", description: "From the Hub or the disk", source: undefined };
  for (let ticked = first; ; ) {
    const items = [...new Set([...ticked, ...known])].map((source) => ({
      label: withoutIcons(tokenizerLabel(source)),
      description: source ? withoutIcons(placeOf(source)) : "o200k_base",
      picked: ticked.includes(source),
      source,
    }));
    const options = { title, placeHolder: "Choose two or more", canPickMany: true } as const;
    const picked = orCancel(await showPick([...items, another], options));
    ticked = picked.filter((item) => item !== another).map(({ source }) => source);
    // With only the built-in one there is nothing to compare yet.
    if (!picked.includes(another) && ticked.some(Boolean)) return ticked;
    ticked.push(await datasets.pickTokenizer("Add a Tokenizer"));
  }
}
