// The row browser's part of the cache: one folder for each state of a dataset's files.

import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Dataset } from "../../core/datasets/dataset";
import { ROW_INDEX_VERSION } from "../../core/datasets/row-index";
import { digestOf } from "../../io/digest";
import { stampOf } from "../../io/file-stamps";
import { errorCode } from "../../io/system-errors";
import { buildStamp } from "../../worker/build-stamp";
import type { JobContext } from "../../worker/context";

const MOST_BYTES = 8e9;
const MOST_FOLDERS = 50;
/** A folder that was used so lately may be open in another window. */
const IN_USE_IN_MS = 10 * 60e3;

/** Nothing says whether a remote dataset has changed, so each visit to one gets a new key. */
export function keyOf({ files }: Dataset): string {
  const states = files.map(({ name, path }) => (path === undefined ? randomUUID() : [name, path, stampOf(path)]));
  return digestOf([ROW_INDEX_VERSION, buildStamp, states]);
}

/** Makes the folder, and marks it as used. */
export function folderOf(key: string, { environment }: JobContext): string {
  const folder = join(environment.cacheFolder, "rows", key);
  mkdirSync(folder, { recursive: true });
  utimesSync(folder, new Date(), new Date());
  return folder;
}

let numDrafts = 0;

/** Where to build something before it is moved to `path`. */
export function draftOf(path: string): string {
  return `${path}.${numDrafts++}.draft-${process.pid}`;
}

/** Removes the drafts of processes that have ended, and the folders that were used longest ago when there is too much. */
export function sweep({ environment }: JobContext): void {
  const root = join(environment.cacheFolder, "rows");
  const remove = (path: string): void => rmSync(path, { recursive: true, force: true });
  try {
    const folders = readdirSync(root)
      .map((name) => ({ path: join(root, name), stats: statSync(join(root, name)) }))
      .filter(({ stats }) => stats.isDirectory())
      .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
    let total = 0;
    for (const [rank, { path, stats }] of folders.entries()) {
      for (const name of readdirSync(path)) if (isAbandoned(name)) remove(join(path, name));
      for (const name of readdirSync(path, { recursive: true, encoding: "utf8" }))
        total += statSync(join(path, name)).size;
      if ((total > MOST_BYTES || rank >= MOST_FOLDERS) && Date.now() - stats.mtimeMs > IN_USE_IN_MS) remove(path);
    }
  } catch {
    // Another process was changing the cache. The next sweep does what is left.
  }
}

function isAbandoned(name: string): boolean {
  const owner = /\.draft-(\d+)$/.exec(name)?.[1];
  try {
    return owner !== undefined && !process.kill(Number(owner), 0);
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}
