// Finds datasets, tokenizers and exported models in the workspace by their names, with VS Code's own search.
import { open } from "node:fs/promises";
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { HEAD_LENGTH, startsWithRows } from "./preview/json-rows";

const SKIPPED_FOLDERS = ["node_modules", ".git", ".venv", "venv", "site-packages", "__pycache__", "wandb", ".cache"];
const MOST_FILES = 2000;

/** A JSON file is a dataset if it starts like one. */
const JSON_FILES = "**/*.json";

/** CSV and text files are more often something else, so they are listed only once added. */
export const FILE_PATTERNS = {
  datasets: "**/*.{jsonl,ndjson,jsonl.gz,jsonl.zst,jsonl.xz,jsonl.bz2,parquet,arrow}",
  tokenizers: "**/{tokenizer.json,tokenizer.model,spiece.model,sentencepiece.model,sentencepiece.bpe.model}",
  bundles: "**/{*.task,*.litertlm,*.gguf,Modelfile,Modelfile.*,*.Modelfile}",
};
export type Kind = keyof typeof FILE_PATTERNS;

export const isSkipped = (path: string): boolean =>
  vscode.workspace
    .asRelativePath(path, false)
    .split(/[\\/]/)
    .some((name) => SKIPPED_FOLDERS.includes(name) || name.startsWith(".tokenloom-"));

export async function findFiles(pattern: string, most = MOST_FILES): Promise<string[]> {
  const files = await vscode.workspace.findFiles(pattern, `**/{${SKIPPED_FOLDERS},.tokenloom-*}/**`, most);
  return files.map(({ fsPath }) => fsPath).sort();
}

/** Absolute paths, sorted. Shards and a tokenizer's files are given as their folder. */
export async function discover(kind: Kind): Promise<string[]> {
  const files = await findFiles(FILE_PATTERNS[kind]);
  // A GGUF model in several parts is listed by its first, and a projector is no model.
  if (kind === "bundles")
    return files.filter((file) => !/mmproj.*\.gguf$|-(?!00001)\d{5}-of-\d{5}\.gguf$/i.test(basename(file)));
  for (const file of kind === "datasets" ? await findFiles(JSON_FILES) : [])
    if (startsWithRows(await headOf(file))) files.push(file);
  return [...new Set(files.map(unitOf))].sort();
}

async function headOf(path: string): Promise<string> {
  const file = await open(path).catch(() => undefined);
  const head = await file?.read(Buffer.alloc(HEAD_LENGTH), 0, HEAD_LENGTH, 0).catch(() => undefined);
  await file?.close();
  return head?.buffer.toString("utf8", 0, head.bytesRead) ?? "";
}

function unitOf(path: string): string {
  const isPart = /^(tokenizer\.(json|model)|data-\d+-of-\d+\.arrow|.*-\d{5}-of-\d{5}[.-].*)$/.test(basename(path));
  return isPart ? dirname(path) : path;
}
