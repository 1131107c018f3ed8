// Every profile, loaded on first use, and the keys by which a config tells whose it is.
import { InputError, setOption } from "../../contracts/errors";
import type { TrainerName } from "../../contracts/trainer-names";
import type { Section } from "./config";
import type { Profile } from "./profile";

const PROFILES: Record<TrainerName, () => Promise<{ profile: unknown }>> = {
  trl: () => import("./trl/profile"),
  unsloth: () => import("./unsloth/profile"),
  "mlx-lm": () => import("./mlx-lm/profile"),
  llamafactory: () => import("./llamafactory/profile"),
  axolotl: () => import("./axolotl/profile"),
};

export async function loadProfile(name: TrainerName): Promise<Profile> {
  return (await PROFILES[name]()).profile as Profile;
}

/** The first that fits. TRL names the model as LLaMA-Factory does, so it comes after it. */
const TELLING_KEYS: [TrainerName, string[]][] = [
  ["llamafactory", ["train_dataset"]],
  ["axolotl", ["base_model", "sequence_len", "micro_batch_size"]],
  ["llamafactory", ["stage", "finetuning_type", "cutoff_len", "dataset_dir", "template", "dataset"]],
  ["mlx-lm", ["fine_tune_type", "iters", "mask_prompt", "hf_dataset", "lora_parameters", "adapter_path"]],
  ["unsloth", ["instruction_part", "response_part"]],
  ["trl", ["model_name_or_path", "dataset_name", "assistant_only_loss", "completion_only_loss", "dataset_text_field"]],
];

export function trainerOf(config: Section): TrainerName {
  const name = TELLING_KEYS.find(([, keys]) => keys.some((key) => config.has(key)))?.[0];
  if (name) return name;
  if (config.has("datasets")) return "trl";
  if (config.has("model") && config.has("data")) return "mlx-lm";
  throw new InputError({
    code: "unknown-trainer",
    message: "The keys of this config do not tell which trainer it is for.",
    action: setOption("trainer"),
    at: config.at(),
  });
}
