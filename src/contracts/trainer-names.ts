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

/** `TRL 1.20.0`. */
export function trainerLabel({ name, version }: { name: TrainerName; version: string }): string {
  return `${TRAINER_LABELS[name]} ${version}`;
}

/** Whether a job's options choose a trainer. */
export function hasTrainer(options: { trainer?: string; trainerConfig?: string }): boolean {
  return options.trainer !== undefined || options.trainerConfig !== undefined;
}
