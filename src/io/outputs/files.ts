// The calls to the file system that outputs are built on.
import type { BigIntStats } from "node:fs";
import { lstat, open, readdir, readlink, realpath, rename } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, parse, relative, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, unlessUnsupported } from "../system-errors";

/** Virus scanners and indexers let go of a file within a second or two. */
const PAUSES_IN_MS = [20, 50, 100, 200, 400, 800, 1500, 2000];

/** What is at a path, without following a link. */
export function entryAt(path: string): Promise<BigIntStats | undefined> {
  return lstat(path, { bigint: true }).catch((error) =>
    /^(ENOENT|ENOTDIR)$/.test(errorCode(error) ?? "") ? undefined : Promise.reject(error),
  );
}

/** Survives a rename on every file system, which the inode's number does not. */
export const stampOf = ({ size, mtimeNs }: BigIntStats): string => `${size} ${mtimeNs}`;

/** Where a write to `path` would land, as with a shell's redirection: links are followed, dangling ones too. */
export async function followLinks(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (errorCode(error) === "ELOOP") throw error;
    if (errorCode(error) !== "ENOENT" || dirname(path) === path) return path;
  }
  const parent = await followLinks(dirname(path));
  const link = await readlink(join(parent, basename(path))).catch(() => undefined);
  return link === undefined ? join(parent, basename(path)) : followLinks(resolve(parent, link));
}

/** Whether `path` is `folder` or lies below it. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** All that is no folder at or below `name`, by its path from `root` with forward slashes. Links are not followed. */
export async function filesAt(root: string, name = ""): Promise<string[]> {
  const entry = await entryAt(join(root, name));
  if (!entry?.isDirectory()) return entry ? [name] : [];
  const names: string[][] = [];
  for (const child of (await readdir(join(root, name))).sort()) {
    names.push(await filesAt(root, name ? `${name}/${child}` : child));
  }
  return names.flat();
}

/** `a.jsonl` and "new" give `a.new.jsonl`, or `a.new-2.jsonl` if that is taken. */
export async function freePath(path: string, word: string): Promise<string> {
  const { dir, name, ext } = parse(path);
  for (let copy = 1; ; copy++) {
    const free = join(dir, `${name}.${word}${copy > 1 ? `-${copy}` : ""}${ext}`);
    if (!(await entryAt(free))) return free;
  }
}

/** Windows refuses to move or replace a file that another program has open, and gives any of three codes. */
export function isHeld(error: unknown): boolean {
  return (process.platform === "win32" ? /^(EBUSY|EPERM|EACCES)$/ : /^EBUSY$/).test(errorCode(error) ?? "");
}

export async function renamePatiently(from: string, to: string): Promise<void> {
  for (const pauseInMs of PAUSES_IN_MS) {
    try {
      return await rename(from, to);
    } catch (error) {
      if (!isHeld(error)) throw error;
      await sleep(pauseInMs);
    }
  }
  await rename(from, to);
}

/** Waits until the disk has the file. A network disk may only now report that it is full. */
export async function flushFile(path: string): Promise<void> {
  const file = await open(path, "r+");
  try {
    await file.sync().catch(unlessUnsupported);
  } catch (error) {
    throw Object.assign(error as Error, { path });
  } finally {
    await file.close();
  }
}

/** Makes renames in these folders last. Windows and some mounts cannot, and need not. */
export async function flushFolders(paths: string[]): Promise<void> {
  const flush = async (path: string): Promise<void> => {
    const folder = await open(path, "r");
    await folder.sync().finally(() => folder.close());
  };
  await Promise.allSettled([...new Set(paths)].map(flush));
}
