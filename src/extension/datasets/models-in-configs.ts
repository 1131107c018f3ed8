// The models that the workspace's training configs name.
import { readFile, stat } from "node:fs/promises";
import { dirname, isAbsolute } from "node:path";
import { resolveTokenizer } from "../../project/paths";
import { findFiles } from "../discovery";

const MOST_FILES = 200;
const LARGEST_CONFIG_IN_BYTES = 100_000;
const MODEL_KEY =
  /^[ \t]*"?(?:model_name_or_path|base_model|base_model_name_or_path|model_name|model)"?[ \t]*:[ \t]*["']?([\w.~/\\:@-]+)/gm;

/** Each model, a Hub id or a path that exists, with the first file that names it. */
export async function modelsInConfigs(root: string): Promise<Map<string, string>> {
  const models = new Map<string, string>();
  for (const file of await findFiles("**/{*.yaml,*.yml,adapter_config.json}", MOST_FILES)) {
    if (((await stat(file).catch(() => undefined))?.size ?? Infinity) > LARGEST_CONFIG_IN_BYTES) continue;
    for (const [, name] of (await readFile(file, "utf8").catch(() => "")).matchAll(MODEL_KEY)) {
      const paths = [dirname(file), root].map((folder) => resolveTokenizer(name, folder)).filter(isAbsolute);
      const isThere = await Promise.all(paths.map((path) => stat(path).then(Boolean, () => false)));
      const source = paths[isThere.indexOf(true)] ?? (/^\w[\w.-]*\/[\w.-]+$/.test(name) ? name : undefined);
      if (source && !models.has(source)) models.set(source, file);
    }
  }
  return models;
}
