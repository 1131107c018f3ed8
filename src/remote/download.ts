// Whole files, fetched into a cache. A download that was killed goes on where it stopped.

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { open, rename, rm, stat } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { withoutSecrets } from "../contracts/errors";
import type { Control } from "../contracts/job";
import { makeFolder } from "../io/folders";
import { pruneFolder } from "../io/prune";
import type { Caller } from "./http";
import { RemoteFile } from "./remote-file";

const CACHE_SIZE_IN_BYTES = 10e9;
/** Another job may still be writing or reading a file this young. */
const IN_USE_IN_MS = 3_600_000;

/** A set of several files must not lose its first ones to make room for its last. */
const handedOut = new Set<string>();

const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 24);

/** The path of a URL's cached copy, which is fetched unless it is there. For files that never change. */
export async function cachedDownload(url: string, cacheFolder: string, caller: Caller): Promise<string> {
  const name = posix
    .basename(withoutSecrets(url))
    .replace(/[^\w.-]/g, "_")
    .slice(-100);
  const path = join(cacheFolder, "downloads", `${shortHash(url)}-${name}`);
  handedOut.add(path);
  if (existsSync(path)) return path;
  const file = new RemoteFile(url, { signal: caller.signal, network: caller.environment.network });
  await download(file, path, name, caller);
  const isInUse = (file: string, ageInMs: number): boolean => handedOut.has(file) || ageInMs < IN_USE_IN_MS;
  // A file that cannot be removed only costs room.
  await pruneFolder(dirname(path), CACHE_SIZE_IN_BYTES, isInUse).catch(() => {});
  return path;
}

/** `path` appears only when it is whole. */
export async function download(file: RemoteFile, path: string, name: string, control: Control): Promise<void> {
  await file.probe();
  await makeFolder(dirname(path));
  // Named by the file's version, so that only bytes of the same file are ever continued.
  const partial = `${path}.${shortHash(`${file.version ?? Math.random()} ${file.sizeInBytes}`)}.incomplete`;
  // Two processes may share it: each writes the same bytes at the same places, and neither leaves a hole.
  await (await open(partial, "a")).close();
  try {
    const handle = await open(partial, "r+");
    try {
      let done = (await handle.stat()).size;
      for await (const piece of file.bytes(done)) {
        for (let written = 0; written < piece.length; ) {
          written += (await handle.write(piece, written, piece.length - written, done + written)).bytesWritten;
        }
        done += piece.length;
        control.progress({ phase: `Downloading ${name}`, done, total: file.sizeInBytes, unit: "bytes" });
      }
    } finally {
      await handle.close();
    }
    await rename(partial, path);
  } catch (error) {
    const otherFinished = (await stat(path).catch(() => undefined))?.size === (file.sizeInBytes ?? -1);
    if (otherFinished || file.version === undefined) await rm(partial, { force: true });
    if (!otherFinished) throw error;
  }
}
