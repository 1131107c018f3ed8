// The layout of the Hub's standard cache, which Python's libraries read and write too.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, readdir, readFile, rename, symlink, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { isRemote } from "../contracts/address";
import { ADAPTER_FILE, VOCABULARY_FILES } from "../contracts/tokenizer-files";
import { makeFolder } from "../io/folders";

/** A folder with any of these holds a tokenizer, or names one. The first is the best. */
export const TOKENIZER_FILES = [...VOCABULARY_FILES, ADAPTER_FILE];

/** Whether a tokenizer's source is for the Hub: `OWNER/NAME[@REVISION]`, or an address. A path that exists always wins. */
export function isHubId(source: string): boolean {
  if (isRemote(source)) return true;
  const hasForm = /^\w[\w.-]*(\/\w[\w.-]*)?(@\w[\w./-]*)?$/.test(source);
  return hasForm && !/\.\.|\.(json|model|gguf|tiktoken|txt)$/.test(source) && !existsSync(source);
}

export class CachedModel {
  private readonly folder: string;

  constructor(cacheFolder: string, id: string) {
    this.folder = join(cacheFolder, `models--${id.replace("/", "--")}`);
  }

  snapshot(commit: string): string {
    return join(this.folder, "snapshots", commit);
  }

  blob(etag: string): string {
    return join(this.folder, "blobs", etag);
  }

  /** The snapshot that a revision named when it was last fetched, if it holds a tokenizer. */
  async tokenizerAt(revision: string): Promise<string | undefined> {
    const commit = await readFile(join(this.folder, "refs", revision), "utf8").catch(() => revision);
    const snapshot = this.snapshot(commit.trim());
    return TOKENIZER_FILES.some((name) => existsSync(join(snapshot, name))) ? snapshot : undefined;
  }

  /** Whether the cache has the file, or knows that the commit does not. */
  knows(commit: string, name: string): boolean {
    return existsSync(join(this.snapshot(commit), name)) || existsSync(this.absenceMark(commit, name));
  }

  markAbsent(commit: string, name: string): Promise<void> {
    return put(this.absenceMark(commit, name), (path) => writeFile(path, ""));
  }

  /** Where Windows allows no symbolic link, the snapshot gets a copy. */
  link(commit: string, name: string, etag: string): Promise<void> {
    const blob = this.blob(etag);
    return put(join(this.snapshot(commit), name), (path) =>
      symlink(relative(dirname(path), blob), path).catch(() => copyFile(blob, path)),
    );
  }

  async setRevision(revision: string, commit: string): Promise<void> {
    if (revision === commit || (await this.tokenizerAt(revision)) === this.snapshot(commit)) return;
    await put(join(this.folder, "refs", revision), (path) => writeFile(path, commit));
  }

  private absenceMark(commit: string, name: string): string {
    return join(this.folder, ".no_exist", commit, name);
  }
}

async function put(target: string, write: (path: string) => Promise<void>): Promise<void> {
  await makeFolder(dirname(target));
  const temporary = `${target}.${randomUUID()}.tmp`;
  await write(temporary);
  await rename(temporary, target);
}

/** The ids of the models whose tokenizer is in the cache. */
export async function listCachedTokenizers(cacheFolder: string): Promise<string[]> {
  const names = await readdir(cacheFolder).catch(() => []);
  const ids = names
    .filter((name) => name.startsWith("models--"))
    .map((name) => name.slice("models--".length).replace("--", "/"));
  const snapshots = await Promise.all(ids.map((id) => new CachedModel(cacheFolder, id).tokenizerAt("main")));
  return ids.filter((_, index) => snapshots[index]).sort();
}
