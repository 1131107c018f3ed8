import * as z from "zod";
import { defineJob } from "./job";
import { lengthOptions, modelOptions, trainerOptions, trainingDataOptions } from "./options";
import { problem } from "./problem";
import { tokenizerInfo } from "./tokenizer";
import { trainerInfo } from "./trainers";

const count = z.int().positive().optional();

export const planJob = defineJob({
  name: "plan",
  summary: "Size a run: its sequences after cuts and packing, its steps, and its hours and cost at your own rate.",
  positional: "data",
  options: z.object({
    ...trainingDataOptions,
    ...modelOptions,
    ...trainerOptions,
    ...lengthOptions,
    pack: z.boolean().default(false).describe("Pack rows into sequences of the maximum length."),
    batchSize: count.describe("Sequences in a batch of each device; by default the config's, or else 8."),
    gradientAccumulation: count.describe("Batches in a step; by default the config's, or else 1."),
    devices: z.int().positive().default(1).describe("Devices that each take batches of their own."),
    epochs: z.number().positive().optional().describe("Passes over the data; by default the trainer's, or else 1."),
    tokensPerSecond: z.number().positive().optional().describe("Your rate on all devices together, without padding."),
    pricePerHour: z.number().nonnegative().optional().describe("Your price for all devices together."),
  }),
  result: z.object({
    tokenizer: tokenizerInfo,
    trainer: trainerInfo.optional(),
    /** What was used, from the options, the config or the defaults. */
    settings: z.object({
      batch_size: z.int(),
      gradient_accumulation: z.int(),
      devices: z.int(),
      epochs: z.number(),
      max_length: z.int().nullable(),
      pack: z.boolean(),
    }),
    num_rows: z.int(),
    num_skipped: z.int(),
    num_dropped: z.int(),
    num_rows_cut: z.int(),
    /** What a batch is made of. A preference pair counts once. */
    num_sequences: z.int(),
    /** Of one epoch, after cuts. */
    total_tokens: z.int(),
    total_trained_tokens: z.int(),
    steps_per_epoch: z.int(),
    steps: z.int(),
    /** The mean, without padding. */
    tokens_per_step: z.number(),
    /** The mean over all orders of the sequences. */
    padding_share: z.number(),
    hours: z.number().optional(),
    cost: z.number().optional(),
    /** Why the sequences and steps are only an estimate. Empty if they are exact. */
    estimated_because: z.array(z.string()),
    problem_counts: z.record(z.string(), z.int()),
    problems: z.array(problem),
  }),
});
