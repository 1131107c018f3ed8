// Which files of a folder an earlier run of a job wrote, and nobody has changed since.
import { createHash } from "node:crypto";
import { type BigIntStats, createReadStream } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { entryAt, stampOf } from "./files";

export const MANIFEST_NAME = "tokenloom-manifest.json";

/** A larger file is read only if its times say that it may have changed after the manifest was written. */
const ALWAYS_HASHED_IN_BYTES = 2 ** 26;

export async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const bytes of createReadStream(path, { highWaterMark: 1 << 20 })) hash.update(bytes);
  return hash.digest("hex");
}

/** By each file's path from the folder: whether the file that is there now is still the one written. */
export type WrittenFiles = Map<string, (path: string, entry: BigIntStats) => boolean | Promise<boolean>>;

async function readJson(path: string): Promise<Record<string, unknown> | undefined> {
  try {
    return (await entryAt(path))?.isFile() ? JSON.parse(await readFile(path, "utf8")) : undefined;
  } catch {
    return undefined;
  }
}

export async function filesOfManifest(folder: string, job: string): Promise<WrittenFiles> {
  const path = join(folder, MANIFEST_NAME);
  const [manifest, written] = await Promise.all([readJson(path), entryAt(path)]);
  const files: WrittenFiles = new Map();
  if (!written || manifest?.job !== job || typeof manifest.format_version !== "number") return files;
  const isOlder = ({ mtimeNs, ctimeNs }: BigIntStats): boolean =>
    mtimeNs <= written.mtimeNs && ctimeNs <= written.ctimeNs;
  const holds = (name: string, isAsWritten: (value: Record<string, unknown>) => boolean): void => {
    files.set(name, (file) => readJson(file).then((value) => Boolean(value && isAsWritten(value))));
  };
  for (const [name, sha256] of Object.entries(manifest.sha256 ?? {})) {
    // A manifest lists a saved dataset's data alone. The small files around it follow from that.
    const saved = /^(.*\/)?data-00000-of-00001\.arrow$/.exec(name);
    if (saved) {
      const [, prefix = ""] = saved;
      holds(`${prefix}state.json`, (state) => state._fingerprint === String(sha256).slice(0, 16));
      holds(`${prefix}dataset_info.json`, (info) => Object.keys(info).length === 0);
      if (prefix === "train/") holds("dataset_dict.json", ({ splits }) => String(splits) === "train,validation");
    }
    files.set(
      name,
      async (file, entry) =>
        (entry.size > ALWAYS_HASHED_IN_BYTES && isOlder(entry)) || (await hashFile(file)) === sha256,
    );
  }
  return files.set(MANIFEST_NAME, () => true);
}

/** A folder that must hold nothing but the job's results has no manifest. Its files are noted in the cache. */
export function notePathOf(cacheFolder: string, folder: string, job: string): string {
  return join(cacheFolder, "outputs", `${createHash("sha256").update(`${job} ${folder}`).digest("hex")}.json`);
}

export async function filesOfNote(path: string): Promise<WrittenFiles> {
  const note = await readJson(path);
  const stamps = Object.entries((note?.format_version === 1 && note.stamps) || {});
  return new Map(stamps.map(([name, stamp]) => [name, (_, entry) => stampOf(entry) === stamp]));
}

/** Without its note, the next run only refuses more, so a cache that cannot be written fails no job. */
export async function writeNote(path: string, files: { name: string; stamp: string }[]): Promise<void> {
  const stamps = Object.fromEntries(files.map(({ name, stamp }) => [name, stamp]));
  await mkdir(dirname(path), { recursive: true })
    .then(() => writeFile(path, JSON.stringify({ format_version: 1, stamps })))
    .catch(() => {});
}
