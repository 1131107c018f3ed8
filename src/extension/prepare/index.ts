import * as vscode from "vscode";
import type { Comparison, TokenizerViewState } from "../../contracts/prepare-view";
import { type DatasetTarget, presetOf } from "../datasets/ref";
import type { Services } from "../services";
import { restorePanels } from "../webview";

/** A tokenizer's item in the tree. */
type TokenizerTarget = { tokenizer: string };

const tokenizerOf = (target: unknown): string | undefined => (target as TokenizerTarget | undefined)?.tokenizer;

export function register(services: Services): void {
  const { command, datasets } = services;
  command("tokenloom.trainTokenizer", async (target: DatasetTarget, second?: unknown) =>
    (await import("./train")).trainTokenizer(services, await datasets.resolve(target), presetOf(second)),
  );
  command("tokenloom.prepareShard", async (target: DatasetTarget) =>
    (await import("./train")).prepareShard(services, await datasets.resolve(target)),
  );
  command("tokenloom.exportTrainingData", async (target: DatasetTarget, second?: unknown) =>
    (await import("./export")).exportTrainingData(services, await datasets.resolve(target), presetOf(second)),
  );
  command("tokenloom.compareTokenizers", async (target: DatasetTarget | TokenizerTarget) => {
    const tokenizer = tokenizerOf(target);
    const ref = await datasets.resolve(tokenizer ? undefined : (target as DatasetTarget));
    await (await import("./compare")).compareTokenizers(services, ref, tokenizer ? [tokenizer] : []);
  });
  command("tokenloom.openTokenizerPlayground", async (target?: TokenizerTarget | vscode.Uri) => {
    const given = target instanceof vscode.Uri ? target.fsPath : tokenizerOf(target);
    const tokenizer = given ?? (await datasets.pickTokenizer("Tokenizer Playground"));
    (await import("./playground")).openPlayground(services, tokenizer);
  });
  restorePanels(services, "tokenloom.playground", async (panel, { tokenizer }: TokenizerViewState) =>
    (await import("./playground")).attachPlayground(services, panel, tokenizer),
  );
  restorePanels(services, "tokenloom.comparison", async (panel, comparison: Comparison) =>
    (await import("./compare")).attachComparison(services, panel, comparison),
  );
}
