import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";

/** Removes the oldest files of a cache folder until the rest fit in a size. The newest and the spared stay. */
export async function pruneFolder(
  folder: string,
  sizeInBytes: number,
  isSpared?: (path: string, ageInMs: number) => boolean,
): Promise<void> {
  const files = await Promise.all(
    (await readdir(folder)).map(async (name) => {
      const path = join(folder, name);
      const { size = 0, mtimeMs = 0 } = (await stat(path).catch(() => undefined)) ?? {};
      return { path, size, mtimeMs };
    }),
  );
  let kept = 0;
  for (const [place, { path, size, mtimeMs }] of files.sort((a, b) => b.mtimeMs - a.mtimeMs).entries()) {
    kept += size;
    if (place === 0 || kept <= sizeInBytes || isSpared?.(path, Date.now() - mtimeMs)) continue;
    await rm(path, { force: true, recursive: true });
  }
}
