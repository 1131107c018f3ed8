import * as z from "zod";
import { TRAINER_LABELS, type TrainerName } from "./trainer-names";

export const trainerName = z.enum(Object.keys(TRAINER_LABELS) as TrainerName[]);

/** Whose rules a result follows. */
export const trainerInfo = z.object({
  name: trainerName,
  /** The version whose rules were followed. */
  version: z.string(),
  /** The version of the trainer's files, if they were found. */
  installed_version: z.string().optional(),
  config: z.string().optional(),
  max_length: z.int().nullable(),
  /** False if there is an unfollowed key. */
  exact: z.boolean(),
  /** Keys that may change the rows, ids or labels, and that the result does not follow. */
  unfollowed_keys: z.array(z.string()),
});
export type TrainerInfo = z.infer<typeof trainerInfo>;
