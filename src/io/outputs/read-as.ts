import { stat } from "node:fs/promises";
import { dirname, relative, resolve, sep } from "node:path";
import { isRemote } from "../../contracts/address";
import { dataFilesAmong, isHidden } from "../data-files";
import { globMatcher, hasWildcard } from "../glob";
import { followLinks, isWithin } from "./files";

/** Whether a job on the folder or glob `data` would count one of `paths` among its files. They need not exist. */
export async function isReadAs(data: string, paths: string[], cwd: string): Promise<boolean> {
  if (data === "-" || isRemote(data)) return false;
  const whole = resolve(cwd, data);
  let folder = whole;
  const isThere = (path: string): Promise<boolean> => stat(path).then(Boolean, () => false);
  while (hasWildcard(folder) && !(await isThere(folder))) folder = dirname(folder);
  const real = await followLinks(folder);
  const from = (root: string, path: string): string => relative(root, path).split(sep).join("/");
  const names = paths.filter((path) => isWithin(real, path)).map((path) => from(real, path));
  if (folder !== whole) return names.some(globMatcher(from(folder, whole)));
  return dataFilesAmong(names.filter((name) => !isHidden(name))).length > 0;
}
