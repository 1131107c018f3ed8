// The rule for outputs: what writing one would replace, or why it may not be written.

import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../contracts/errors";
import type { FolderContents, Output } from "../../contracts/outputs";
import type { Action, Problem } from "../../contracts/problem";
import type { ProblemCode } from "../../contracts/problem-codes";
import type { WrittenFiles } from "./earlier-run";
import { entryAt, filesAt, followLinks, isWithin } from "./files";
import { STAGING_PREFIX } from "./staging";

const MOST_NAMES_SHOWN = 10;

export function refusal(code: ProblemCode, file: string, message: string, fix: string, action?: Action): InputError {
  return new InputError({ code, message, fix, action, at: { file } });
}

export function listOf(names: string[]): string {
  const more = names.length - MOST_NAMES_SHOWN;
  return names.slice(0, MOST_NAMES_SHOWN).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** By the disk's own numbers, since a name may differ in case or be a short name on Windows. */
async function identityOf(path: string): Promise<string> {
  const entry = await stat(path, { bigint: true }).catch(() => undefined);
  return entry?.ino ? `${entry.dev} ${entry.ino}` : path;
}

/** Refuses `paths` that are inputs. With `orHold`, also folders that hold one. */
export async function refuseInputs(paths: string[], inputs: string[], { orHold = false } = {}): Promise<void> {
  const taken = new Map<string, string>();
  for (const path of paths) if (await entryAt(path)) taken.set(await identityOf(path), path);
  for (const input of taken.size > 0 ? inputs : []) {
    const real = await followLinks(input);
    const same = taken.get(await identityOf(real));
    if (same) throw refusal("output-is-input", same, "The output is also an input.", "Choose another path.");
    const holder = orHold && (await entryAt(real)) && paths.find((path) => isWithin(path, real));
    if (holder) {
      throw refusal("output-is-input", holder, `The output folder holds the input ${input}.`, "Choose another path.");
    }
  }
}

export async function refuseOtherKind({ path, folder }: Output): Promise<void> {
  const entry = await entryAt(path);
  if (!entry || (folder ? entry.isDirectory() : entry.isFile())) return;
  if (entry.isFile())
    throw refusal("output-exists", path, "The output is a folder, but this is a file.", "Name a folder.");
  if (entry.isDirectory())
    throw refusal("output-exists", path, "The output is a file, but this is a folder.", "Name a file.");
  throw refusal("bad-output", path, "The output is a device or a pipe.", "Name a file or a folder.");
}

const topOf = (name: string): string => name.split("/")[0];

/**
 * The earlier run's files, which go. Anything else at a name that the job needs is refused. That includes a folder of
 * the user's, such as `train`, whose files would be taken for part of the output.
 */
export async function filesToReplace(root: string, folder: FolderContents, written: WrittenFiles): Promise<string[]> {
  const earlierTops = new Set([...written.keys()].map(topOf));
  const isNeeded = (name: string): boolean =>
    folder.files.some((file) => file === name || file.startsWith(`${name}/`) || name.startsWith(`${file}/`));
  const [own, foreign]: string[][] = [[], []];
  const present = new Set(await readdir(root).catch(() => []));
  // A manifest may have come with a download, so its names count only where the folder has them.
  for (const top of new Set([...folder.files.map(topOf), ...[...earlierTops].filter((name) => present.has(name))])) {
    for (const name of await filesAt(root, top)) {
      const entry = await entryAt(join(root, name));
      if (entry?.isFile() && (await written.get(name)?.(join(root, name), entry))) own.push(name);
      else if (isNeeded(name) || !earlierTops.has(top)) foreign.push(name);
    }
  }
  if (foreign.length === 0) return own;
  const [first, ...more] = foreign;
  const cause = written.has(first)
    ? `This file has changed since ${folder.job} wrote it`
    : `No earlier run of ${folder.job} is known to have written this file`;
  const message = `${cause}, and it is in the output's way.${more.length > 0 ? ` Also in the way: ${listOf(more)}.` : ""}`;
  throw refusal("output-exists", join(root, first), message, "Choose another folder, or move what is in the way.");
}

/** A new volume has `lost+found`, and is empty all the same. */
export async function holdsAnything(folder: string): Promise<boolean> {
  const names = await readdir(folder).catch(() => []);
  return names.some((name) => !name.startsWith(STAGING_PREFIX) && name !== "lost+found");
}

export async function filesLoadedWith(root: string, folder: FolderContents, going: string[]): Promise<Problem[]> {
  const there = await Promise.all((folder.loadedWith ?? []).map((name) => filesAt(root, name)));
  const staying = there.flat().filter((name) => !going.includes(name));
  if (staying.length === 0) return [];
  const message = `These files are not part of the output, but stay in its folder and may be loaded with it: ${listOf(staying)}.`;
  const fix = "Move them unless they are meant for it.";
  return [{ code: "loaded-with-output", severity: "warning", message, fix, at: { file: root } }];
}
