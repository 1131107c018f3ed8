import { readFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join } from "node:path";
import * as vscode from "vscode";
import { type SavedTokenizer, savedTokenizer } from "../../contracts/prepare";
import type { TokenizerEvent, TokenizerRequests } from "../../contracts/prepare-view";
import { previewJob } from "../../contracts/preview";
import { tokenizerLabel } from "../datasets/ref";
import { InputWatcher } from "../files";
import type { Services } from "../services";
import { attachView, createPanel, type View } from "../webview";

type Retrain = (vocabSize?: number) => Promise<void>;

const PROCESS = "playground";
/** Long enough for a first download from the Hub. */
const DEADLINE_IN_MS = 120_000;
const panels = new Map<string | undefined, vscode.WebviewPanel>();

export function openPlayground(services: Services, tokenizer: string | undefined, retrain?: Retrain): void {
  const open = panels.get(tokenizer);
  if (open && !retrain) {
    open.reveal();
    return;
  }
  // A tokenizer that was trained anew has other figures and other tokens.
  open?.dispose();
  attachPlayground(
    services,
    createPanel(services, "tokenloom.playground", tokenizerLabel(tokenizer)),
    tokenizer,
    retrain,
  );
}

export function attachPlayground(
  services: Services,
  panel: vscode.WebviewPanel,
  tokenizer: string | undefined,
  retrain?: Retrain,
): void {
  panels.set(tokenizer, panel);
  panel.onDidDispose(() => {
    if (panels.get(tokenizer) === panel) panels.delete(tokenizer);
    if (panels.size === 0) services.jobs.endProcess(PROCESS);
  });
  let version = 0;
  async function describe(): Promise<void> {
    const saved = await readSaved(tokenizer);
    view.post({
      tokenizer,
      title: tokenizerLabel(tokenizer),
      saved,
      canRetrain: retrain !== undefined,
      version: ++version,
    });
  }
  const inputs = new InputWatcher(describe);
  const view: View<TokenizerEvent> = attachView<TokenizerRequests, TokenizerEvent>(services, panel, "tokenizer", {
    ready: describe,
    takeAction: () => vscode.commands.executeCommand("tokenloom.openTokenizerPlayground"),
    encode: (text) =>
      services.jobs.warm(
        previewJob,
        { tokenizer, text },
        { processName: PROCESS, deadlineInMs: DEADLINE_IN_MS, signal: view.signal, onInputs: inputs.add },
      ),
    retrain: (vocabSize) => retrain?.(vocabSize),
    compare: () => vscode.commands.executeCommand("tokenloom.compareTokenizers", tokenizer && { tokenizer }),
  });
  view.own(inputs);
}

/** What the manifest says of a tokenizer that Tokenloom saved. */
async function readSaved(source: string | undefined): Promise<SavedTokenizer | undefined> {
  if (source === undefined || !isAbsolute(source)) return undefined;
  const own = basename(source) === "tokenizer.json" ? dirname(source) : source;
  const folder = basename(own) === "prepared_tokenizer" ? dirname(own) : own;
  try {
    return savedTokenizer.parse(JSON.parse(await readFile(join(folder, "tokenloom-manifest.json"), "utf8")).tokenizer);
  } catch {
    // Any other tokenizer has only the playground.
    return undefined;
  }
}
