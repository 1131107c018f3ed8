// What the editor asks about trainers' configs.
import * as z from "zod";
import { defineJob } from "./job";
import { modelOptions, trainerOptions } from "./options";
import type { Position, Problem } from "./problem";
import type { TrainerInfo, TrainerName } from "./trainer-names";

export interface ConfigDataset {
  /** As the config names it. */
  name: string;
  /** As a job's options name it. With `trainerConfig` beside them, the dataset keeps its settings. */
  data: string;
  config?: string;
  split?: string;
  maxRows?: number;
  at: Position;
  problem?: Problem;
}

export interface ConfigDescription {
  /** Absent if the text cannot be read, or does not tell. */
  trainer?: TrainerName;
  /** As a job's `tokenizer` names it. */
  model?: string;
  /** The config's own, or once the model is loaded the trainer's default. */
  maxLength?: number;
  datasets: ConfigDataset[];
  /** Once the model is loaded. */
  info?: TrainerInfo;
  /** Each stands at its key's line, in the config or in a file that it names. */
  problems: Problem[];
}

/** Bad input is a problem in the result, not a failure. No row is counted. */
export const describeConfigJob = defineJob({
  name: "describe-config",
  summary: "Say what a trainer's config holds, and what is wrong with it.",
  options: z.object({
    ...modelOptions,
    ...trainerOptions,
    trainerConfig: z.string(),
    /** The file's unsaved text. */
    trainerConfigSource: z.string().optional(),
    /** Without it nothing is fetched, and unfollowed keys and faults of the model are not found. */
    loadModel: z.boolean().default(true),
  }),
  result: z.custom<ConfigDescription>(),
});

export interface FoundConfig {
  file: string;
  trainer: TrainerName;
}

export const findConfigsJob = defineJob({
  name: "find-configs",
  summary: "Pick the trainers' configs out of some YAML files.",
  options: z.object({ files: z.array(z.string()) }),
  result: z.custom<{ configs: FoundConfig[] }>(),
});
