// Finds datasets, tokenizers and bundles in the workspace by their names, with VS Code's own search.
import { basename, dirname } from "node:path";
import * as vscode from "vscode";

const SKIPPED_FOLDERS = ["node_modules", ".git", ".venv", "venv", "site-packages", "__pycache__", "wandb", ".cache"];
const MOST_FILES = 2000;

/** JSON, CSV and text files are more often something else, so they are listed only once added. */
export const FILE_PATTERNS = {
  datasets: "**/*.{jsonl,ndjson,jsonl.gz,jsonl.zst,jsonl.xz,jsonl.bz2,parquet,arrow}",
  tokenizers: "**/{tokenizer.json,tokenizer.model,spiece.model,sentencepiece.model,sentencepiece.bpe.model}",
  bundles: "**/*.{task,litertlm}",
};
export type Kind = keyof typeof FILE_PATTERNS;

export const isSkipped = (path: string): boolean =>
  vscode.workspace
    .asRelativePath(path, false)
    .split(/[\\/]/)
    .some((name) => SKIPPED_FOLDERS.includes(name) || name.startsWith(".tokenloom-"));

/** Absolute paths, sorted. Shards and a tokenizer's files are given as their folder. */
export async function discover(kind: Kind): Promise<string[]> {
  const skipped = `**/{${SKIPPED_FOLDERS},.tokenloom-*}/**`;
  const files = await vscode.workspace.findFiles(FILE_PATTERNS[kind], skipped, MOST_FILES);
  return [...new Set(files.map(({ fsPath }) => unitOf(fsPath)))].sort();
}

function unitOf(path: string): string {
  const isPart = /^(tokenizer\.(json|model)|data-\d+-of-\d+\.arrow|.*-\d{5}-of-\d{5}[.-].*)$/.test(basename(path));
  return isPart ? dirname(path) : path;
}
