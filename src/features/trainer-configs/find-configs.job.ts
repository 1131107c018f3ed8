import { readFile, stat } from "node:fs/promises";
import { unlessBadInput } from "../../contracts/errors";
import type { FoundConfig, findConfigsJob } from "../../contracts/trainer-configs";
import { mayBeTrainerConfig, type TrainerName } from "../../contracts/trainer-names";
import { parseConfig } from "../../core/trainers/parse-config";
import { trainerOf } from "../../core/trainers/profiles";
import { decodeText } from "../../io/encoding";
import type { JobHandler } from "../../worker/context";

const MAX_SIZE_IN_BYTES = 1e6;

export const run: JobHandler<typeof findConfigsJob> = async ({ files }, { signal }) => {
  const configs: FoundConfig[] = [];
  for (const file of files) {
    signal.throwIfAborted();
    const size = (await stat(file).catch(() => undefined))?.size ?? Infinity;
    const text = size <= MAX_SIZE_IN_BYTES ? await readFile(file).then(decodeText, () => "") : "";
    const trainer = trainerIn(text, file);
    if (trainer) configs.push({ file, trainer });
  }
  return { configs };
};

/** Only the top-level keys are read, so that a config with a broken line is still found. */
function trainerIn(text: string, file: string): TrainerName | undefined {
  if (!mayBeTrainerConfig(text)) return undefined;
  const keys = Array.from(text.matchAll(/^"?(\w+)"?\s*:/gm), ([, key]) => key);
  try {
    const trainer = trainerOf(parseConfig({ file, text: keys.map((key) => `${key}:\n`).join("") }));
    // `model` and `data` alone are what many other programs call their settings.
    const isTold =
      trainer === "mlx-lm" ? /^(train|iters|mask_prompt|fine_tune_type|adapter_path)\s*:/m.test(text) : true;
    return isTold && (trainer === "mlx-lm" || !keys.includes("model") || keys.includes("train_dataset"))
      ? trainer
      : undefined;
  } catch (error) {
    return unlessBadInput(error);
  }
}
