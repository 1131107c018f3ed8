import * as z from "zod";
import { defineJob } from "./job";
import { lengthOptions, modelOptions, trainerOptions, trainingDataOptions } from "./options";
import { problem } from "./problem";
import { tokenizerInfo } from "./tokenizer";
import { trainerInfo } from "./trainers";

export const verifyJob = defineJob({
  name: "verify",
  summary: "Compare the ids and labels that Tokenloom predicts with those that a trainer saved.",
  positional: "data",
  options: z.object({
    ...trainingDataOptions,
    tokenized: z.string().min(1).meta({
      description: "What the trainer saved, in any order: a save_to_disk folder, or a file with input_ids and labels.",
      holds: "data",
      value: "PATH",
    }),
    tokenizedSplit: z.string().optional().meta({ description: "Its split; train by default.", value: "NAME" }),
    ...modelOptions,
    ...trainerOptions,
    ...lengthOptions,
  }),
  result: z.object({
    tokenizer: tokenizerInfo,
    trainer: trainerInfo.optional(),
    /** A pair counts as one row, and each sequence of a row that is split as one. */
    num_equal: z.int(),
    num_different: z.int(),
    /** Predicted rows that nothing saved resembles. */
    num_missing: z.int(),
    /** Saved rows that no prediction resembles. */
    num_extra: z.int(),
    /** Rows with no prediction: they cannot be used, or the trainer is expected to drop them. */
    num_skipped: z.int(),
    num_dropped: z.int(),
    /** False if the saved rows hold ids alone. */
    labels_compared: z.boolean(),
    problems: z.array(problem),
  }),
});
