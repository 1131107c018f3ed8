import * as z from "zod";
import { comparisonOptions, fixOption } from "./check";
import { ROW_CODES } from "./check-codes";
import { rewriteOptions } from "./datasets";
import { defineJob, type JobOptions, type JobResult } from "./job";
import {
  dataOptions,
  lengthOptions,
  modelOptions,
  outputOptions,
  seedOption,
  sourceOptions,
  trainerOptions,
  whereOption,
} from "./options";
import { problem } from "./problem";
import { tokenizerInfo } from "./tokenizer";
import { trainerInfo } from "./trainers";

const weight = z.number().nonnegative();
const maxRepeats = z.number().positive().max(1000);
const unit = z.enum(["tokens", "trained-tokens", "rows"]);

const mixSource = z.strictObject({
  ...sourceOptions,
  name: z.string().min(1).optional().describe("What its rows say as their source; by default the end of its path."),
  map: dataOptions.map,
  where: whereOption,
  weight: weight.optional().describe("Its weight against the other sources."),
  maxRepeats: maxRepeats.optional().describe("How often it may be used in all."),
});
export type MixSource = z.infer<typeof mixSource>;

const totals = { num_rows: z.int(), total_tokens: z.int(), total_trained_tokens: z.int().nullable() };
const totalsObject = z.object(totals);
export type MixTotals = z.infer<typeof totalsObject>;

export const mixJob = defineJob({
  name: "mix",
  summary: "Make a training mix: filter, repair, drop repeats, split, weigh by tokens and shuffle.",
  positional: "data",
  shardable: true,
  options: z.object({
    ...dataOptions,
    data: z
      .array(z.union([sourceOptions.data, mixSource]))
      .default([])
      .meta({
        description: "The sources. In a recipe, each may be an object with settings of its own.",
        holds: "data",
      }),
    ...modelOptions,
    ...trainerOptions,
    ...lengthOptions,
    ...outputOptions,
    out: outputOptions.out.meta({ description: "A .jsonl, .jsonl.gz or .parquet file, or a folder.", holds: "path" }),
    budget: z.int().positive().optional().describe("The size of the mix; by default as much as the weights allow."),
    by: unit.default("tokens").describe("What the budget and the weights count."),
    weight: z
      .array(weight)
      .default([])
      .meta({ description: "One weight for each source; by default their own sizes.", value: "W" }),
    maxRepeats: maxRepeats.default(1).describe("How often a source may be used in all."),
    where: whereOption,
    fix: fixOption,
    drop: z.array(z.enum(ROW_CODES)).default([]).meta({
      description: "A code whose rows are dropped, across all sources. By default only unusable rows are.",
      value: "CODE",
    }),
    ...comparisonOptions,
    validation: z.number().min(0).max(0.5).default(0).meta({
      description: "The share of each source's rows to set apart, in NAME.validation.EXT.",
      value: "SHARE",
    }),
    seed: seedOption,
    sourceColumn: z
      .string()
      .min(1)
      .default("mix_source")
      .meta({ description: "The column that names each row's source.", value: "NAME" }),
    keepColumns: z.array(z.string().min(1)).default([]).meta({
      description: "A column to carry over though not every source has it.",
      flag: "keep-column",
      value: "COLUMN",
    }),
    ...rewriteOptions,
    tokenize: z.boolean().default(false).describe("Write token ids and labels, as tokenize does."),
    pack: z.boolean().default(false).describe("Tokenize, and fill rows of the maximum length with whole sequences."),
    dryRun: z.boolean().default(false).describe("Give the figures, and write nothing."),
  }),
  result: z.object({
    /** Of the training split. Absent, like all paths, in a dry run. */
    path: z.string().optional(),
    tokenizer: tokenizerInfo,
    trainer: trainerInfo.optional(),
    by: unit,
    budget: z.int(),
    /** The totals are of the training split, with repeats, after any cut and before packing. */
    ...totals,
    num_packed_rows: z.int().optional(),
    validation: z.object({ path: z.string().optional(), ...totals }).optional(),
    sources: z.array(
      z.object({
        data: z.string(),
        name: z.string(),
        /** The sum of `num_used`, `num_dropped` and `num_not_drawn`. */
        num_read: z.int(),
        /** The rows that are in either split, each counted once. */
        num_used: z.int(),
        num_validation: z.int(),
        num_not_drawn: z.int(),
        num_dropped: z.int(),
        /** Each row under its first reason: a problem's code, `where` or `leak`. */
        dropped: z.record(z.string(), z.int()),
        /** What it has for training, counted once. `shareOut` gives any other mix from this. */
        available: totalsObject,
        share: z.number(),
        ...totals,
        /** What it gives over what it has. */
        repeats: z.number(),
      }),
    ),
    /** With `fix`: how many of the used rows each code repaired. */
    fixed: z.record(z.string(), z.int()).optional(),
    dropped_out: z.string().optional(),
    fixed_out: z.string().optional(),
    card: z.string().optional(),
    manifest: z.string().optional(),
    problem_counts: z.record(z.string(), z.int()),
    problems: z.array(problem),
  }),
});
export type MixOptions = JobOptions<typeof mixJob>;
export type MixResult = JobResult<typeof mixJob>;
