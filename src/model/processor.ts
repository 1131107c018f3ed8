// Finds a model's processor in its files, as `AutoProcessor` does.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../contracts/errors";
import type { ImageSettings } from "../core/encode/spec";
import { FAMILIES } from "../core/media/families";
import type { Watch } from "../core/tokenizer/locate";

type Settings = Record<string, unknown>;

const FILES = ["processor_config.json", "preprocessor_config.json", "config.json"];

/** Nothing for a model that takes only text. A file that cannot be read is a cause, since text rows do without it. */
export async function processorIn(folder: string, watch: Watch): Promise<ImageSettings["processor"]> {
  const textOf = (name: string): Promise<string | undefined> =>
    readFile(watch(join(folder, name)), "utf8").catch(() => undefined);
  const files: (Settings | undefined)[] = [];
  for (const name of FILES) {
    const text = (await textOf(name)) ?? "null";
    try {
      // Python writes NaN and Infinity, which are not JSON. No string that is read here holds them.
      files.push(JSON.parse(text.replace(/^\ufeff/, "").replace(/\bNaN\b|-?\bInfinity\b/g, "null")) ?? undefined);
    } catch (error) {
      return { cause: `${name} is not valid JSON (${messageOf(error)})` };
    }
  }
  const [own, preprocessor, model] = files;
  const image = (own?.image_processor as Settings | undefined) ?? preprocessor;
  const modelType = String(model?.model_type);
  // Gemma 3's text-only sizes name the processor too.
  if (!image && modelType.endsWith("_text")) return undefined;
  const name =
    [own, preprocessor, model].map((file) => file?.processor_class).find((given) => typeof given === "string") ??
    /"processor_class":\s*"(\w+)"/.exec((await textOf("tokenizer_config.json")) ?? "")?.[1] ??
    [...FAMILIES].find(([, { modelTypes }]) => modelTypes.test(modelType))?.[0];
  if (name === undefined)
    return image || model?.vision_config ? { cause: "Tokenloom does not know the model's processor" } : undefined;
  const known = FAMILIES.get(name);
  if (!known) return { cause: `Tokenloom does not know the model's processor, ${name}` };
  if (!image && !known.needsNoFiles) return { cause: "the model's folder has no preprocessor_config.json" };
  return { name, own: own ?? {}, image: image ?? {} };
}
