import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { InputError, messageOf } from "../contracts/errors";
import { unknownSplit } from "./data-files";

/** The Arrow files of a folder that `save_to_disk` wrote, relative to it; nothing for any other folder. */
export async function savedDatasetFiles(folder: string, split: string | undefined): Promise<string[] | undefined> {
  const splits = await listIn(join(folder, "dataset_dict.json"), "splits");
  if (splits) {
    const names = splits.map((name) => basename(String(name)));
    const chosen = split ?? (names.length === 1 ? names[0] : "train");
    if (!names.includes(chosen)) throw unknownSplit(chosen, names, folder);
    return (await savedDatasetFiles(join(folder, chosen), undefined))?.map((name) => join(chosen, name));
  }
  // The list matters: `map` leaves cache-*.arrow files beside the data.
  const files = await listIn(join(folder, "state.json"), "_data_files");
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
