import { readFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join } from "node:path";
import * as vscode from "vscode";
import { type SavedTokenizer, savedTokenizer } from "../../contracts/prepare";
import type { FromTokenizerView, ToTokenizerView } from "../../contracts/prepare-view";
import { previewJob } from "../../contracts/preview";
import { tokenizerLabel } from "../datasets/ref";
import type { Services } from "../services";
import { attachView, createPanel, type View } from "../webview";

type Retrain = (vocabSize: number) => Promise<void>;

const LANE = "playground";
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
    if (panels.size === 0) services.jobs.closeLane(LANE);
  });
  let waiting: string | undefined;
  let isEncoding = false;

  /** Keys that are pressed while one text is encoded leave only the last text to do. */
  async function encode(): Promise<void> {
    isEncoding = true;
    try {
      for (let text = waiting; text !== undefined; text = waiting) {
        waiting = undefined;
        const request = { lane: LANE, deadlineInMs: DEADLINE_IN_MS, signal: view.signal };
        view.post({
          type: "tokens",
          text,
          preview: await services.jobs.warm(previewJob, { tokenizer, text }, request),
        });
      }
    } finally {
      isEncoding = false;
    }
  }

  const view: View<ToTokenizerView> = attachView<ToTokenizerView, FromTokenizerView>(
    services,
    panel,
    "tokenizer",
    async (message) => {
      switch (message.type) {
        case "ready": {
          const saved = await readSaved(tokenizer);
          const title = tokenizerLabel(tokenizer);
          return view.post({ type: "tokenizer", tokenizer, title, saved, canRetrain: retrain !== undefined });
        }
        case "encode":
          waiting = message.text;
          return isEncoding ? undefined : encode();
        case "retrain":
          return retrain?.(message.vocabSize);
        case "compare":
          return vscode.commands.executeCommand("tokenloom.compareTokenizers", tokenizer && { tokenizer });
      }
    },
  );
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
