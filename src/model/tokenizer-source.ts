import { existsSync } from "node:fs";
import { loadTokenizerSpec, type TokenizerSpec } from "../core/tokenizer/load";
import { isHubId } from "../remote/hub-cache";
import type { HubTokenizer } from "../remote/hub-tokenizer";
import type { JobContext } from "../worker/context";
import { assetsFolder } from "./assets";

/** A warm process asks the Hub once, not for every preview. */
const fetched = new Map<string, HubTokenizer>();

/** Loads `--tokenizer`: a path, a Hub id, or nothing for the built-in one. Its warnings are the caller's to pass on. */
export async function resolveTokenizer(source: string | undefined, context: JobContext): Promise<TokenizerSpec> {
  const folders = { cacheFolder: context.environment.cacheFolder, assetsFolder };
  if (source === undefined) return loadTokenizerSpec(undefined, folders);
  const fromHub = isHubId(source) ? await hubTokenizer(source, context) : undefined;
  const spec = await loadTokenizerSpec({ name: source, path: fromHub?.folder ?? source }, folders);
  if (spec.file) context.reads([spec.file]);
  return fromHub ? { ...spec, warnings: [...fromHub.warnings, ...spec.warnings] } : spec;
}

async function hubTokenizer(id: string, context: JobContext): Promise<HubTokenizer> {
  const { hub } = context.environment;
  const key = `${hub.endpoint} ${hub.cacheFolder} ${id}`;
  let tokenizer = fetched.get(key);
  if (!tokenizer || !existsSync(tokenizer.folder)) {
    tokenizer = await (await import("../remote/hub-tokenizer")).fetchTokenizer(id, hub, context);
    fetched.set(key, tokenizer);
  }
  return tokenizer;
}
