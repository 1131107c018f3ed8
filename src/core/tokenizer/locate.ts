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

export async function locateTokenizer(path: string): Promise<Location> {
  const entry = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw unreadableTokenizer(path, error);
  });
  if (!entry.isDirectory()) {
    const belongsToFolder = usualNames.includes(basename(path)) || path.endsWith(".json");
    return belongsToFolder ? { file: path, folder: dirname(path) } : { file: path };
  }
  const names = await readdir(path).catch((error: NodeJS.ErrnoException) => {
    throw unreadableTokenizer(path, error);
  });
  const models = names.filter((name) => name.endsWith(".model"));
  const name = usualNames.find((usual) => names.includes(usual)) ?? (models.length === 1 ? models[0] : undefined);
  if (name) return { file: join(path, name), folder: path };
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
