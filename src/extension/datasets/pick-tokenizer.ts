import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { listCachedTokenizers } from "../../remote/hub-cache";
import { discover } from "../discovery";
import { orCancel } from "../failures";
import type { Memory } from "../memory";
import { withoutIcons } from "../notify";
import { placeOf, tokenizerLabel } from "./ref";

const RECENT_KEY = "recentTokenizers";
const MOST_RECENT = 5;

interface Request {
  title: string;
  /** `null` is the built-in tokenizer. */
  current?: string | null;
  /** Those that the project files list. */
  listed: string[];
  hubCache: string;
  memory: Memory;
}

type Item = vscode.QuickPickItem & { choose?(): Promise<string | undefined> };

/** Gives a path or a Hub id, or `undefined` for the built-in tokenizer. */
export async function pickTokenizer({
  title,
  current,
  listed,
  hubCache,
  memory,
}: Request): Promise<string | undefined> {
  const recent = (memory.get<string[]>(RECENT_KEY) ?? []).filter((source) => !isAbsolute(source) || existsSync(source));
  const offered = new Set<string>();
  const group = (label: string, sources: string[]): Item[] => [
    { label, kind: vscode.QuickPickItemKind.Separator },
    ...sources
      .filter((source) => !offered.has(source) && offered.add(source))
      .map((source) => ({
        label: `$(${isAbsolute(source) ? "symbol-key" : "cloud"}) ${withoutIcons(tokenizerLabel(source))}`,
        description: withoutIcons([placeOf(source), source === current && "current"].filter(Boolean).join(" · ")),
        choose: async () => source,
      })),
  ];
  const items = Promise.all([discover("tokenizers"), listCachedTokenizers(hubCache)]).then(
    ([found, cached]): Item[] => [
      ...group("recent", current ? [current, ...recent] : recent),
      ...group("workspace", [...listed, ...found]),
      ...group("Hub cache", cached),
      { label: "", kind: vscode.QuickPickItemKind.Separator },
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
    ],
  );
  const placeHolder = "Choose the tokenizer of the model that you will train";
  const item = orCancel(await vscode.window.showQuickPick(items, { title, placeHolder, matchOnDescription: true }));
  const source = await item.choose?.();
  if (source) void memory.set(RECENT_KEY, [...new Set([source, ...recent])].slice(0, MOST_RECENT));
  return source;
}

async function askHubId(): Promise<string> {
  const idOf = (text: string): string => text.trim().replace(/^https:\/\/huggingface\.co\/|\/$/g, "");
  const typed = await vscode.window.showInputBox({
    title: "Tokenizer from the Hub",
    prompt: "The model's id on the Hub.",
    placeHolder: "Qwen/Qwen3-8B",
    ignoreFocusOut: true,
    validateInput: (text) => (/^\w[\w.-]*(\/[\w.-]+)?(@\S+)?$/.test(idOf(text)) ? undefined : "Type OWNER/NAME."),
  });
  return idOf(orCancel(typed));
}

async function browse(): Promise<string> {
  const options = { title: "Choose a Tokenizer", openLabel: "Choose", filters: { Tokenizers: ["json", "model"] } };
  return orCancel(await vscode.window.showOpenDialog(options))[0].fsPath;
}
