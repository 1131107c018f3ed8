import { readdir, stat } from "node:fs/promises";
import { isAbsolute, join } from "node:path";

const MOST_FILES = 500;

/** Changes whenever a local file does, or a file in a folder. For a glob or a remote source it is empty. */
export async function stampOf(source: string | undefined): Promise<string> {
  const own = source && isAbsolute(source) ? await stat(source).catch(() => undefined) : undefined;
  if (!source || !own) return "";
  if (!own.isDirectory()) return `${own.size}@${own.mtimeMs}`;
  const names = (await readdir(source, { recursive: true })).filter((name) => !/(^|[\\/])\./.test(name)).sort();
  const found = await Promise.all(names.slice(0, MOST_FILES).map((name) => stat(join(source, name)).catch(() => {})));
  const files = found.flatMap((file) => (file?.isFile() ? [file] : []));
  const sizeInBytes = files.reduce((sum, { size }) => sum + size, 0);
  return `${names.length}:${sizeInBytes}@${Math.max(0, ...files.map(({ mtimeMs }) => mtimeMs))}`;
}
