import { readdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { InputError } from "../../contracts/errors";

/** The names under which models keep their tokenizer, the preferred first. */
const usualNames = ["tokenizer.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "spm.model"];

export interface Location {
  file: string;
  /** Where its config files and template are. A `.model` of an unusual name stands alone, and has none. */
  folder?: string;
}

/** Is given each path that loading is about to read or look for, and gives it back. A change to any may change the model. */
export type Watch = (path: string) => string;

export async function locateTokenizer(path: string, watch: Watch): Promise<Location> {
  const entry = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw unreadableTokenizer(path, error);
  });
  if (!entry.isDirectory()) {
    const belongsToFolder = usualNames.includes(basename(path)) || path.endsWith(".json");
    return belongsToFolder ? { file: watch(path), folder: dirname(path) } : { file: watch(path) };
  }
  const names = await readdir(path).catch((error: NodeJS.ErrnoException) => {
    throw unreadableTokenizer(path, error);
  });
  const models = names.filter((name) => name.endsWith(".model"));
  for (const name of models.length === 1 ? [...usualNames, ...models] : usualNames) {
    const file = watch(join(path, name));
    if (names.includes(name)) return { file, folder: path };
  }
  const isSlow = names.includes("merges.txt") || names.includes("vocab.txt");
  throw new InputError({
    code: "tokenizer-not-found",
    message:
      models.length > 1
        ? `This folder has several SentencePiece models: ${models.join(", ")}.`
        : "This folder has no tokenizer.json and no SentencePiece .model.",
    fix: isSlow
      ? "Load it with transformers' AutoTokenizer and save it again, which writes a tokenizer.json."
      : "Give the tokenizer's own file or folder, or a Hub id.",
    at: { file: path },
  });
}

export function unreadableTokenizer(file: string, error: NodeJS.ErrnoException): InputError {
  const isMissing = error.code === "ENOENT" || error.code === "ENOTDIR";
  return new InputError({
    code: isMissing ? "tokenizer-not-found" : "bad-tokenizer",
    message: isMissing
      ? "There is no such tokenizer file or folder."
      : `The tokenizer cannot be read: ${error.message}.`,
    fix: "Give a folder, a tokenizer.json, a SentencePiece .model or a Hub id.",
    at: { file },
  });
}
