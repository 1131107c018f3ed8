import { readFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { InputError, messageOf } from "../contracts/errors";
import { splitWarning, unknownSplit, type Wanted, warnOfUnusedChoice } from "./data-files";

/** The Arrow files of a folder that `save_to_disk` wrote, relative to it; nothing for any other folder. */
export async function savedDatasetFiles(folder: string, wanted: Wanted): Promise<string[] | undefined> {
  const { split } = wanted;
  const splits = await listIn(join(folder, "dataset_dict.json"), "splits");
  if (splits) {
    const names = splits.map((name) => basename(String(name)));
    const chosen = split ?? (names.length === 1 ? names[0] : "train");
    if (!names.includes(chosen)) throw unknownSplit(chosen, names, folder);
    const others = names.filter((name) => name !== chosen);
    if (split === undefined && others.length > 0)
      wanted.warn?.(
        splitWarning("files-left-out", `Only the train split is read, without ${others.join(", ")}.`, folder),
      );
    return (await savedDatasetFiles(join(folder, chosen), { ...wanted, split: undefined }))?.map((name) =>
      join(chosen, name),
    );
  }
  // The list matters: `map` leaves cache-*.arrow files beside the data.
  const files = await listIn(join(folder, "state.json"), "_data_files");
  if (files) warnOfUnusedChoice([basename(resolve(folder))], wanted, folder);
  return files?.map((file) => basename(String((file as { filename?: unknown } | null)?.filename)));
}

async function listIn(file: string, key: string): Promise<unknown[] | undefined> {
  const text = await readFile(file, "utf8").catch(() => undefined);
  if (!text?.includes(`"${key}"`)) return undefined;
  try {
    const list: unknown = JSON.parse(text.trimStart())[key];
    return Array.isArray(list) ? list : undefined;
  } catch (error) {
    throw new InputError({
      code: "damaged-file",
      message: `This list of the dataset's files is not valid JSON: ${messageOf(error)}.`,
      fix: "Save the dataset again.",
      at: { file },
    });
  }
}
