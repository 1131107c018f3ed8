// The JSON files beside a vocabulary.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { InputError, messageOf } from "../../contracts/errors";
import type { Watch } from "./locate";

export type Settings = Record<string, unknown>;

export interface ConfigFiles {
  /** `tokenizer_config.json`. This and the next two are empty where the file is absent. */
  tokenizer: Settings;
  /** `special_tokens_map.json`. */
  specialTokens: Settings;
  /** `added_tokens.json`. */
  addedTokens: Settings;
  /** `generation_config.json`. */
  generation?: Settings;
  /** `config.json`. */
  model?: Settings;
}

export const noConfigFiles: ConfigFiles = { tokenizer: {}, specialTokens: {}, addedTokens: {} };

export async function readConfigFiles(folder: string, watch: Watch): Promise<ConfigFiles> {
  const read = (name: string): Promise<Settings | undefined> => readSettings(watch(join(folder, name)));
  const [tokenizer = {}, specialTokens = {}, addedTokens = {}, generation, model] = await Promise.all([
    read("tokenizer_config.json"),
    read("special_tokens_map.json"),
    read("added_tokens.json"),
    read("generation_config.json"),
    // Many programs have a file of this name, and only a model's has a type.
    read("config.json").then(
      (config) =>
        config?.model_type || config?.architectures || config?.eos_token_id !== undefined ? config : undefined,
      () => undefined,
    ),
  ]);
  return { tokenizer, specialTokens, addedTokens, generation, model };
}

/** Nothing for a file that is not there. */
export async function readSettings(file: string): Promise<Settings | undefined> {
  try {
    // Python writes Infinity and NaN, which are not JSON.
    const text = (await readFile(file, "utf8"))
      .replace(/^\ufeff/, "")
      .replace(/(?<=": |^ +)(-?Infinity|NaN)(?=,?$)/gm, "null");
    const settings: unknown = JSON.parse(text);
    if (!isSettings(settings)) throw new Error("it does not hold a JSON object");
    return settings;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw new InputError({
      code: "bad-tokenizer",
      message: `This file of the tokenizer cannot be read: ${messageOf(error)}.`,
      fix: "Mend it, or download it again.",
      at: { file },
    });
  }
}

export function isSettings(value: unknown): value is Settings {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A key of `config.json`, which a model of several parts keeps in that of its language model. */
export function modelSetting(config: Settings | undefined, key: string): unknown {
  const parts = [config, config?.text_config, config?.decoder, config?.generator, config?.llm_config];
  return parts.map((part) => (isSettings(part) ? part[key] : undefined)).find((value) => (value ?? null) !== null);
}
