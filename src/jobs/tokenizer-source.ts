import { loadTokenizerSpec, type TokenizerSpec } from "../core/tokenizer/load";
import { assetsFolder } from "./assets";
import type { JobContext } from "./context";

/** Loads `--tokenizer`: a path, a Hub id, or nothing for the built-in one. Its warnings are the caller's to pass on. */
export async function resolveTokenizer(source: string | undefined, context: JobContext): Promise<TokenizerSpec> {
  const location = source === undefined ? undefined : { name: source, path: source };
  return loadTokenizerSpec(location, { cacheFolder: context.environment.cacheFolder, assetsFolder });
}
