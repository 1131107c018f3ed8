import { readdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { InputError } from "../../contracts/errors";
import { MERGES_FILE, VOCABULARY_FILES } from "../../contracts/tokenizer-files";
import { ggufModelsAmong, ggufParts, isGguf } from "../../io/gguf";

export interface Location {
  file: string;
  /** For a `vocab.json`. */
  mergesFile?: string;
  /** Where its config files and template are. A `.model` of an unusual name stands alone, and has none. */
  folder?: string;
  /** transformers would not load it with that folder, so the configs name tokens and add none. */
  isForeign?: boolean;
  isGguf?: boolean;
}

/** Is given each path that loading is about to read or look for, and gives it back. A change to any may change the model. */
export type Watch = (path: string) => string;

const notFound = (file: string, message: string, fix: string): InputError =>
  new InputError({ code: "tokenizer-not-found", message, fix, at: { file } });

export async function locateTokenizer(path: string, watch: Watch): Promise<Location> {
  const entry = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw unreadableTokenizer(path, error);
  });
  if (!entry.isDirectory()) {
    if (entry.isFile() && isGguf(path)) return { file: watch(ggufParts(path)[0]), isGguf: true };
    const [folder, name] = [dirname(path), basename(path)];
    if (name === MERGES_FILE) return inFolder(folder, "vocab.json", watch);
    if (VOCABULARY_FILES.includes(name) || name.endsWith(".tiktoken"))
      return { ...(await inFolder(folder, name, watch)), file: path };
    return name.endsWith(".json") ? { file: watch(path), folder, isForeign: true } : { file: watch(path) };
  }
  const names = await readdir(path).catch((error: NodeJS.ErrnoException) => {
    throw unreadableTokenizer(path, error);
  });
  const models = names.filter((name) => /\.(model|tiktoken)$/.test(name));
  // A `vocab.txt` or `vocab.json` beside a model is only a list of its pieces.
  const candidates = VOCABULARY_FILES.toSpliced(-2, 0, ...(models.length === 1 ? models : []));
  for (const name of candidates) {
    watch(join(path, name));
    if (names.includes(name) && (models.length < 2 || !name.startsWith("vocab."))) return inFolder(path, name, watch);
  }
  const ggufs = ggufModelsAmong(names);
  if (ggufs.length === 1) return { file: watch(join(path, ggufs[0])), isGguf: true };
  const several = [...models, ...ggufs];
  throw notFound(
    path,
    several.length > 1
      ? `This folder has several tokenizers: ${several.join(", ")}.`
      : names.includes(MERGES_FILE)
        ? "This folder has a merges.txt, but not the vocab.json that goes with it."
        : "This folder has no tokenizer.json, no SentencePiece .model and no other vocabulary.",
    "Give the tokenizer's own file or folder, or a Hub id.",
  );
}

async function inFolder(folder: string, name: string, watch: Watch): Promise<Location> {
  const file = watch(join(folder, name));
  if (name !== "vocab.json") return { file, folder };
  const mergesFile = watch(join(folder, MERGES_FILE));
  if (await stat(mergesFile).catch(() => undefined)) return { file, folder, mergesFile };
  throw notFound(file, "This vocab.json has no merges.txt beside it.", "Put that there, or give a tokenizer.json.");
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
