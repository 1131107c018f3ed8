import * as z from "zod";
import { TRAINER_LABELS, type TrainerInfo, type TrainerName } from "./trainer-names";

export const trainerName = z.enum(Object.keys(TRAINER_LABELS) as TrainerName[]);

export const trainerInfo: z.ZodType<TrainerInfo> = z.object({
  name: trainerName,
  version: z.string(),
  installed_version: z.string().optional(),
  config: z.string().optional(),
  max_length: z.int().nullable(),
  exact: z.boolean(),
  unfollowed_keys: z.array(z.string()),
});
export type { TrainerInfo };

/** What a trainer trains on, after its own cut. Both sides of a pair count as sequences. */
export const keptFigures = z.object({
  num_rows: z.int(),
  num_dropped: z.int(),
  num_rows_cut: z.int(),
  num_rows_losing_all_trained: z.int(),
  num_sequences: z.int(),
  total_tokens: z.int(),
  total_trained_tokens: z.int(),
  /** By cuts and with dropped rows. */
  num_tokens_lost: z.int(),
});
export type KeptFigures = z.infer<typeof keptFigures>;
