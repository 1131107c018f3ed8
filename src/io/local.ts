import { createReadStream, type Stats } from "node:fs";
import { open, readdir, readFile, stat } from "node:fs/promises";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { InputError, messageOf } from "../contracts/errors";
import type { ByteSource } from "./byte-source";
import { inShardOrder, type Wanted, warnOfUnusedChoice } from "./data-files";
import { filesOfFolder } from "./folder-files";
import { globFiles, hasShellSyntax, hasWildcard } from "./glob";

const PIECE_SIZE_IN_BYTES = 1 << 20;

export interface LocalOptions extends Wanted {
  stdin?: AsyncIterable<Uint8Array>;
}

/** The files that DATA names: one file, the data files of a folder, a glob's matches, or standard input for `-`. */
export async function localSources(data: string, options: LocalOptions = {}): Promise<ByteSource[]> {
  const named = (sources: ByteSource[]): ByteSource[] => {
    const names = sources.map(({ name }) => name.replaceAll(sep, "/"));
    warnOfUnusedChoice(names, options, data);
    return sources;
  };
  if (data === "-") return named([streamSource("standard input", () => options.stdin ?? process.stdin)]);
  const stats = await stat(data).catch((error: NodeJS.ErrnoException) => error);
  if (stats instanceof Error) {
    if (!hasWildcard(data) && !hasShellSyntax(data)) throw fileError(data, stats);
    return named(await Promise.all((await globMatches(data)).map((name) => fileSource(name))));
  }
  if (!stats.isDirectory()) return named([sourceOf(data, stats)]);
  const { savedDatasetFiles } = await import("./saved-dataset");
  const text = (path: string): Promise<string | undefined> => readFile(join(data, path), "utf8").catch(() => undefined);
  const names =
    (await savedDatasetFiles(data, options)) ??
    (await filesOfFolder({ name: data, paths: await walk(data, ""), text }, options));
  return Promise.all(names.map((name) => fileSource(join(data, name))));
}

export async function fileSource(path: string): Promise<ByteSource> {
  const stats = await stat(path).catch((error) => Promise.reject(fileError(path, error)));
  return sourceOf(path, stats);
}

function sourceOf(name: string, stats: Stats): ByteSource {
  const path = resolve(name);
  async function* stream(end?: number): AsyncIterable<Uint8Array> {
    try {
      yield* createReadStream(path, { highWaterMark: PIECE_SIZE_IN_BYTES, end });
    } catch (error) {
      throw fileError(name, error);
    }
  }
  // A named pipe, such as the shell's <(…), has no size and gives its bytes once.
  if (!stats.isFile()) return streamSource(name, stream);
  return {
    name,
    path,
    sizeInBytes: stats.size,
    stream: () => stream(Math.max(stats.size - 1, 0)),
    read: (offset, length) =>
      readFileRange(path, offset, length).catch((error) => Promise.reject(fileError(name, error))),
  };
}

function streamSource(name: string, stream: () => AsyncIterable<Uint8Array>): ByteSource {
  let isUsed = false;
  return {
    name,
    stream() {
      if (isUsed) {
        throw new InputError({
          code: "input-read-once",
          message: "This job reads its data twice, and a pipe gives it once.",
          fix: "Save the data to a file first.",
          at: { file: name },
        });
      }
      isUsed = true;
      return stream();
    },
  };
}

/** Gives fewer bytes only at the end of the file. */
export async function readFileRange(path: string, offsetInBytes: number, lengthInBytes: number): Promise<Buffer> {
  const file = await open(path);
  try {
    const bytes = Buffer.allocUnsafeSlow(lengthInBytes);
    let filled = 0;
    while (filled < lengthInBytes) {
      const { bytesRead } = await file.read(bytes, filled, lengthInBytes - filled, offsetInBytes + filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return bytes.subarray(0, filled);
  } finally {
    await file.close();
  }
}

function fileError(file: string, error: unknown): InputError {
  const at = { file };
  const { code } = error as NodeJS.ErrnoException;
  if (code === "ENOENT" || code === "ENOTDIR") {
    const fix = /^[\w-]+\/[\w-]+$/.test(file)
      ? `For a dataset on the Hub, write hf://datasets/${file}.`
      : "Check the path.";
    return new InputError({ code: "file-not-found", message: "There is no such file or folder.", fix, at });
  }
  if (code === "EBUSY") {
    const fix = "Close it there and try again.";
    return new InputError({ code: "unreadable-file", message: "Another program holds the file.", fix, at });
  }
  const reason = code === "EACCES" || code === "EPERM" ? "permission is denied" : messageOf(error);
  return new InputError({ code: "unreadable-file", message: `The file cannot be read: ${reason}.`, at });
}

async function globMatches(pattern: string): Promise<string[]> {
  const matches = await globFiles(pattern).catch((error) => Promise.reject(fileError(error.path ?? pattern, error)));
  if (matches.length === 0) {
    throw new InputError({ code: "file-not-found", message: "No file matches this pattern.", at: { file: pattern } });
  }
  return inShardOrder(matches.map((path) => (isAbsolute(pattern) ? path : relative(".", path))));
}

/** Paths below `root`, with forward slashes. A link to a folder can form a loop: it is only listed, as `link/`. */
async function walk(root: string, prefix: string): Promise<string[]> {
  const folder = join(root, prefix);
  const entries = await readdir(folder, { withFileTypes: true }).catch((error) =>
    Promise.reject(fileError(folder, error)),
  );
  const names: string[][] = [];
  for (const entry of entries) {
    if (/^(\.|__|node_modules$)/.test(entry.name)) continue;
    const target = entry.isSymbolicLink() ? await stat(join(folder, entry.name)).catch(() => entry) : entry;
    const path = prefix + entry.name + (target.isDirectory() ? "/" : "");
    names.push(entry.isDirectory() ? await walk(root, path) : [path]);
  }
  return names.flat();
}
