// Plain constants, with no zod: job processes and views load this file.

/** The trainers whose rules Tokenloom follows, with their names for people. */
export const TRAINER_LABELS = {
  trl: "TRL",
  llamafactory: "LLaMA-Factory",
  axolotl: "axolotl",
  unsloth: "Unsloth",
  "mlx-lm": "mlx-lm",
} as const;
export type TrainerName = keyof typeof TRAINER_LABELS;

/** Whose rules a result follows. */
export interface TrainerInfo {
  name: TrainerName;
  /** The version whose rules were followed. */
  version: string;
  /** The version of the trainer's files, if they were found. */
  installed_version?: string;
  config?: string;
  max_length: number | null;
  /** False if there is an unfollowed key. */
  exact: boolean;
  /** Keys that may change the rows, ids or labels, and that the result does not follow. */
  unfollowed_keys: string[];
}

/** `TRL 1.20.0`. */
export function trainerLabel({ name, version }: { name: TrainerName; version: string }): string {
  return `${TRAINER_LABELS[name]} ${version}`;
}

/** `TRL 1.20.0`, and what keeps the result from being exact. */
export function describeTrainer(info: TrainerInfo): string {
  const { installed_version: installed = info.version, unfollowed_keys: keys } = info;
  const doubts = [
    ...(keys.length > 0 ? [`not exact: ${keys.join(", ")} ${keys.length > 1 ? "are" : "is"} not followed`] : []),
    ...(installed === info.version ? [] : [`yours is ${installed}`]),
  ];
  return trainerLabel(info) + (doubts.length > 0 ? ` (${doubts.join("; ")})` : "");
}

/** Whether a job's options choose a trainer. */
export function hasTrainer(options: {
  trainer?: string;
  trainerConfig?: string;
  trainerSet?: object;
  trainerFiles?: string;
}): boolean {
  return (options.trainer ?? options.trainerConfig ?? options.trainerSet ?? options.trainerFiles) !== undefined;
}

/** A config names both a model and data. Other YAML files have one of these at most. */
const NEEDED_KEYS = [
  /^"?(model|model_name|model_name_or_path|base_model)"?\s*:/m,
  /^"?(data|dataset|datasets|dataset_name|hf_dataset|train_dataset|pretraining_dataset)"?\s*:/m,
];

export const mayBeTrainerConfig = (text: string): boolean => NEEDED_KEYS.every((key) => key.test(text));
