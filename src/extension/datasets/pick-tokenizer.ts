import { existsSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import * as vscode from "vscode";
import { choose } from "../../contracts/actions";
import { InputError } from "../../contracts/errors";
import { listCachedTokenizers } from "../../remote/hub-cache";
import { baseFolder } from "../choose-output";
import { discover } from "../discovery";
import { orCancel } from "../failures";
import type { Jobs } from "../jobs";
import type { Memory } from "../memory";
import { withoutIcons } from "../notify";
import { separator } from "../separator";
import { showPick } from "../show-pick";
import { modelsInConfigs } from "./models-in-configs";
import { placeOf, tokenizerLabel } from "./ref";

const RECENT_KEY = "recentTokenizers";
const MOST_RECENT = 5;

/** The sizes of one family share a tokenizer. */
const COMMON_MODELS = [
  "Qwen/Qwen3-8B",
  "Qwen/Qwen2.5-7B-Instruct",
  "meta-llama/Llama-3.1-8B-Instruct",
  "google/gemma-3-4b-it",
  "mistralai/Mistral-7B-Instruct-v0.3",
  "openai/gpt-oss-20b",
  "microsoft/Phi-4-mini-instruct",
  "HuggingFaceTB/SmolLM2-135M-Instruct",
];

/** So that a mistyped id can be corrected, and a gated one tried again. */
let lastTyped = "";

interface Request {
  title: string;
  /** `null` is the built-in tokenizer. */
  current?: string | null;
  /** Those that the project files list. */
  listed: string[];
  jobs: Jobs;
  memory: Memory;
}

type Item = vscode.QuickPickItem & { choose?(): Promise<string | undefined> };

/** Gives a path or a Hub id that has loaded, or `undefined` for the built-in tokenizer. */
export async function pickTokenizer({ title, current, listed, jobs, memory }: Request): Promise<string | undefined> {
  const recent = (memory.get<string[]>(RECENT_KEY) ?? []).filter((source) => !isAbsolute(source) || existsSync(source));
  const offered = new Set<string>();
  const group = (label: string, sources: string[], namedIn?: Map<string, string>): Item[] => [
    separator(label),
    ...sources
      .filter((source) => !offered.has(source) && offered.add(source))
      .map((source) => ({
        label: `$(${isAbsolute(source) ? "symbol-key" : "cloud"}) ${withoutIcons(tokenizerLabel(source))}`,
        description: withoutIcons(
          [placeOf(source), basename(namedIn?.get(source) ?? ""), source === current && "current"]
            .filter(Boolean)
            .join(" · "),
        ),
        choose: async () => source,
      })),
  ];
  const { cacheFolder } = (await jobs.environment()).hub;
  const items = Promise.all([
    discover("tokenizers"),
    modelsInConfigs(baseFolder()),
    listCachedTokenizers(cacheFolder),
  ]).then(([found, named, cached]): Item[] => [
    ...group("recent", current ? [current, ...recent] : recent),
    ...group("named in configs", [...named.keys()], named),
    ...group("workspace", [...listed, ...found]),
    ...group("Hub cache", cached),
    separator(""),
    {
      label: "$(package) Built-in tokenizer",
      description: `o200k_base with ChatML${current === null ? " · current" : ""}`,
      choose: async () => undefined,
    },
    {
      label: "$(cloud-download) Hub Model…",
      description: "Only its tokenizer is downloaded",
      alwaysShow: true,
      choose: askHubId,
    },
    {
      label: "$(folder-opened) File on Disk…",
      description: "A tokenizer.json or a SentencePiece .model",
      alwaysShow: true,
      choose: browse,
    },
    ...group("common models", COMMON_MODELS),
  ]);
  const placeHolder = "Choose the tokenizer of the model that you will train";
  const item = orCancel(await showPick(items, { title, placeHolder, matchOnDescription: true }));
  const source = await item.choose?.();
  if (!source) return undefined;
  await load(jobs, source);
  void memory.set(RECENT_KEY, [...new Set([source, ...recent])].slice(0, MOST_RECENT));
  return source;
}

async function load(jobs: Jobs, tokenizer: string): Promise<void> {
  const { countLinesJob } = await import("../../contracts/preview");
  // The job that follows gives the tokenizer's warnings.
  const request = { title: `Loading ${tokenizerLabel(tokenizer)}`, quiet: isAbsolute(tokenizer), onWarning: () => {} };
  await jobs.run(countLinesJob, { tokenizer, lines: [], plain: true }, request).catch((error) => {
    const isPlain = error instanceof InputError && !error.problem.action && error.problem.code !== "gated";
    throw isPlain ? new InputError({ ...error.problem, action: choose("tokenizer") }) : error;
  });
}

async function askHubId(): Promise<string> {
  const idOf = (text: string): string => text.trim().replace(/^https:\/\/huggingface\.co\/|\/$/g, "");
  const typed = await vscode.window.showInputBox({
    title: "Tokenizer from the Hub",
    prompt: "The model's id on the Hub.",
    placeHolder: COMMON_MODELS[0],
    value: lastTyped,
    ignoreFocusOut: true,
    validateInput: (text) => (/^\w[\w.-]*(\/[\w.-]+)?(@\S+)?$/.test(idOf(text)) ? undefined : "Type OWNER/NAME."),
  });
  lastTyped = idOf(orCancel(typed));
  return lastTyped;
}

async function browse(): Promise<string> {
  const options = {
    title: "Choose a Tokenizer",
    openLabel: "Choose",
    filters: { Tokenizers: ["json", "model", "gguf"] },
  };
  return orCancel(await vscode.window.showOpenDialog(options))[0].fsPath;
}
