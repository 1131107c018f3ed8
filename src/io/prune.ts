import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";

/** Removes the oldest files of a cache folder until the rest fit in a size. The newest always stays. */
export async function pruneFolder(folder: string, sizeInBytes: number): Promise<void> {
  const files = await Promise.all(
    (await readdir(folder)).map(async (name) => {
      const path = join(folder, name);
      const { size = 0, mtimeMs = 0 } = (await stat(path).catch(() => undefined)) ?? {};
      return { path, size, mtimeMs };
    }),
  );
  let kept = 0;
  for (const [place, { path, size }] of files.sort((a, b) => b.mtimeMs - a.mtimeMs).entries()) {
    kept += size;
    if (place > 0 && kept > sizeInBytes) await rm(path, { force: true, recursive: true });
  }
}
