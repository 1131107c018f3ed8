// A PEFT adapter's folder, and the base model that it names.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { ADAPTER_FILE } from "../contracts/tokenizer-files";
import { readSettings, type Settings } from "../core/tokenizer/config-files";
import type { Watch } from "../core/tokenizer/locate";

export interface Adapter {
  file: string;
  settings: Settings;
  /** A path, or a Hub id with its revision. */
  base?: string;
}

/** Nothing for any other path. */
export async function adapterIn(folder: string, watch: Watch): Promise<Adapter | undefined> {
  const file = join(folder, ADAPTER_FILE);
  const settings = existsSync(file) ? await readSettings(watch(file)) : undefined;
  if (!settings) return undefined;
  const { base_model_name_or_path: name, revision } = settings;
  if (typeof name !== "string" || name === "") return { file, settings };
  // A relative path starts where the trainer ran, which is usually the working folder or one above the adapter.
  const places = [name, ...[".", "..", "../..", "../../.."].map((above) => resolve(folder, above, name))];
  const base = places.find((path) => existsSync(path) && resolve(path) !== resolve(folder));
  return { file, settings, base: base ?? (typeof revision === "string" ? `${name}@${revision}` : name) };
}
