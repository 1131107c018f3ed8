// How each trainer batches and packs, from its config and its defaults.
import type { TrainerName } from "../../contracts/trainer-names";
import type { Section } from "../../core/trainers/config";
import type { Schedule } from "../../measures/steps";
import type { Packing } from "./packing";

export interface RunSettings extends Omit<Schedule, "devices"> {
  /** How it packs, if it does. */
  packing: Packing;
  /** What a batch is padded to, where that is not its longest sequence. */
  padsTo?: "nothing" | "max-length";
  /** mlx-lm's run is a number of batches, which all devices share. */
  numBatches?: number;
  /** Why the count of steps cannot be exact. */
  doubts: string[];
}

export const WITH_NO_TRAINER: RunSettings = {
  batchSize: 8,
  gradientAccumulation: 1,
  epochs: 1,
  packing: { strategy: "bfd" },
  doubts: [],
};

function ofTransformers(config: Section, defaults = { batchSize: 8, gradientAccumulation: 1 }): RunSettings {
  const maxSteps = config.number("max_steps") ?? -1;
  return {
    ...WITH_NO_TRAINER,
    batchSize: config.count("per_device_train_batch_size") ?? defaults.batchSize,
    gradientAccumulation: config.count("gradient_accumulation_steps") ?? defaults.gradientAccumulation,
    epochs: config.number("num_train_epochs") ?? 3,
    maxSteps: maxSteps > 0 ? maxSteps : undefined,
    dropsLast: config.boolean("dataloader_drop_last"),
    doubts: config.boolean("auto_find_batch_size") ? ["The trainer may lower the batch size to fit the memory."] : [],
  };
}

export const SETTINGS_OF: Record<TrainerName, (config: Section, packs: boolean) => RunSettings> = {
  trl(config, packs) {
    const settings = ofTransformers(config);
    const isWrapped = config.string("packing_strategy") === "wrapped";
    if (packs && config.boolean("shuffle_dataset")) settings.doubts.push("TRL shuffles the rows before it packs them.");
    return {
      ...settings,
      packing: { strategy: isWrapped ? "wrapped" : "bfd", numProcesses: config.count("dataset_num_proc") },
      padsTo: (packs && !isWrapped) || config.boolean("padding_free") ? "nothing" : undefined,
    };
  },
  unsloth(config, packs) {
    const settings = ofTransformers(config, { batchSize: 4, gradientAccumulation: 2 });
    if (packs) settings.doubts.push("Unsloth packs in as many parts as the machine has processes.");
    return settings;
  },
  llamafactory(config, packs) {
    const settings = ofTransformers(config);
    if (packs) settings.doubts.push("LLaMA-Factory packs by a rule of its own, for which TRL's stands in.");
    return { ...settings, padsTo: packs ? "max-length" : undefined };
  },
  axolotl: (config, packs) => ({
    batchSize: config.count("micro_batch_size") ?? 1,
    gradientAccumulation: config.count("gradient_accumulation_steps") ?? 1,
    epochs: config.number("num_epochs") ?? 1,
    maxSteps: config.count("max_steps"),
    packing: { strategy: "bfd" },
    padsTo: (config.boolean("pad_to_sequence_len") ?? packs) ? "max-length" : undefined,
    doubts: [
      packs ? "axolotl counts the batches of a random sampler." : "axolotl rounds its steps by rules of its own.",
    ],
  }),
  "mlx-lm": (config) => ({
    ...WITH_NO_TRAINER,
    batchSize: config.count("batch_size") ?? 4,
    gradientAccumulation: config.count("grad_accumulation_steps") ?? 1,
    numBatches: config.count("iters") ?? 1000,
    dropsLast: true,
    doubts: ["mlx-lm batches rows of like length, so it pads less, and it draws its batches by chance."],
  }),
};
