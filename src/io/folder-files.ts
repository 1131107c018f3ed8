// Which files of a folder or a zip archive `load_dataset` would read.
import { InputError } from "../contracts/errors";
import { formatList } from "../contracts/wording";
import { dataFilesAmong, filesByNames, splitWarning, type Wanted } from "./data-files";

export interface Folder {
  name: string;
  /** From its root, with forward slashes. */
  paths: string[];
  /** Nothing where there is no such file. */
  text(path: string): Promise<string | undefined>;
}

export async function filesOfFolder({ name, paths, text }: Folder, wanted: Wanted): Promise<string[]> {
  const [readme = "", yaml = ""] = [await text("README.md"), await text(".huggingface.yaml")];
  const cardText = /^configs:/m.test(yaml) ? `---\n${yaml}\n---` : readme;
  const needsCard = wanted.config !== undefined || /^\s*---.*configs/s.test(cardText);
  const cards = needsCard ? await import("./dataset-card") : undefined;
  const card = cards?.chooseFromCard(cardText, wanted, name);
  if (!card) cards?.chooseConfig(["default"], wanted.config, name);
  let files: string[];
  if (cards && card && "patterns" in card) {
    files = await cards.filesOfPatterns(card.patterns, async () => paths, name, wanted.warn);
    if (wanted.split === undefined && card.splits.length > 1) {
      const others = formatList(card.splits.filter((split) => split !== "train"));
      wanted.warn?.(splitWarning("files-left-out", `Only the train split is read, without ${others}.`, name));
    }
  } else {
    const prefix = card && "folder" in card && card.folder ? `${card.folder}/` : "";
    const inside = paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
    files = dataFilesAmong(inside).length > 0 ? filesByNames(inside, wanted, name).map((path) => prefix + path) : [];
  }
  if (files.length > 0) return files;
  throw new InputError({
    code: "no-data-files",
    message: card
      ? "No file is where the dataset's README says."
      : `The folder holds no JSONL, JSON, Parquet, Arrow, CSV, TSV, Excel or text file${paths.length > 0 ? `, only ${formatList(paths, 3)}` : ""}.`,
    fix: "Name the files by a glob, such as folder/*, or unpack them first.",
    at: { file: name },
  });
}
