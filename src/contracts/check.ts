import * as z from "zod";
import { ALL_CODES, FIXABLE_CODES, ROW_CODES } from "./check-codes";
import { defineJob, type JobOptions, type JobResult } from "./job";
import {
  lengthOptions,
  modelOptions,
  outputOptions,
  trainerOptions,
  trainingDataOptions,
  whereOption,
} from "./options";
import { problem } from "./problem";
import { tokenizerInfo } from "./tokenizer";
import { trainerInfo } from "./trainers";

const code = z.enum(ALL_CODES);

export const comparisonOptions = {
  against: z
    .array(z.string().min(1))
    .default([])
    .meta({ description: "An evaluation set whose prompts the rows must not hold.", holds: "data" }),
  againstField: z
    .string()
    .optional()
    .meta({ description: "The column that holds the evaluation prompts.", value: "COLUMN" }),
  againstConfig: z.string().optional().meta({ description: "The config of a Hub evaluation set.", value: "NAME" }),
  againstSplit: z.string().optional().meta({
    description: "The split of the evaluation set; by default its test and validation splits.",
    value: "NAME",
  }),
  overlapThreshold: z
    .number()
    .gt(0)
    .max(1)
    .default(0.5)
    .describe("The share of an evaluation prompt's n-grams that makes an overlap."),
  overlapNgram: z.int().min(1).max(64).default(8).describe("The words in an n-gram, for overlap."),
  nearDuplicateThreshold: z
    .number()
    .min(0.3)
    .max(1)
    .default(0.8)
    .describe("The Jaccard similarity that makes a near-duplicate."),
  nearDuplicateNgram: z.int().min(1).max(64).default(5).describe("The words in an n-gram, for near-duplicates."),
};

export const fixOption = z
  .array(z.enum(FIXABLE_CODES))
  .default([])
  .meta({ description: "A code whose rows are repaired, where the repair is certain.", value: "CODE" });

const scanOptions = {
  ...trainingDataOptions,
  ...modelOptions,
  ...trainerOptions,
  ...lengthOptions,
  ...comparisonOptions,
};
export type ScanOptions = z.output<z.ZodObject<typeof scanOptions>>;

export const finding = problem.extend({
  code,
  /** A certain fix: in the string at `at.path`, the first `from` becomes `to`. */
  replacement: z.object({ from: z.string(), to: z.string() }).optional(),
  /** The same fault at other places of the row. */
  further_replacements: z.array(z.object({ path: z.string(), from: z.string(), to: z.string() })).optional(),
  /** A fault of the tokenizer or template: it is reported once, and no row is to blame. */
  once: z.literal(true).optional(),
  /** The earlier row, or the evaluation prompt, that the row matches. */
  related: problem.shape.at.optional(),
  /** For `content-dropped` and `secret`: every such place in the row. */
  paths: z.array(z.string()).optional(),
  /** Set where the finding stands for all the rows that have it for one cause. `at` is the first of them. */
  num_rows: z.int().optional(),
});
export type Finding = z.infer<typeof finding>;

export const checkJob = defineJob({
  name: "check",
  summary: "Find what would spoil a training run.",
  positional: "data",
  options: z.object({
    ...scanOptions,
    ignore: z.array(code).default([]).meta({ description: "A code to turn off.", value: "CODE" }),
    only: z.array(code).default([]).meta({ description: "Look for this code and no other.", value: "CODE" }),
    failOn: z
      .array(z.enum(["warning", ...ALL_CODES]))
      .default([])
      .meta({ description: "A code whose warnings fail the check as errors do, or warning for all.", value: "CODE" }),
  }),
  result: z.object({
    /** The rows that could be read; `num_skipped` counts the others. */
    num_instances: z.int(),
    num_skipped: z.int(),
    num_errors: z.int(),
    num_warnings: z.int(),
    /** The codes of `failOn` that were found. */
    failed_on: z.array(z.string()).optional(),
    shape: z.string(),
    /** Absent when no chosen code needs one. */
    tokenizer: tokenizerInfo.optional(),
    trainer: trainerInfo.optional(),
    /** The template's file, if it is not the tokenizer's own. */
    template: z.string().optional(),
    max_length: z.int().optional(),
    /** The evaluation sets that were searched for. */
    against: z.array(z.object({ data: z.string(), split: z.string().optional(), num_prompts: z.int() })).optional(),
    /** The codes that were looked for. */
    checked: z.array(z.string()),
    /** A code counts once for a row. */
    counts: z.record(z.string(), z.int()),
    problems: z.array(finding),
  }),
});
export type CheckOptions = JobOptions<typeof checkJob>;
export type CheckResult = JobResult<typeof checkJob>;

export const cleanJob = defineJob({
  name: "clean",
  summary: "Write a copy with the faulty rows repaired or dropped, and list every change.",
  positional: "data",
  options: z.object({
    ...scanOptions,
    ...outputOptions,
    drop: z.array(z.enum(ROW_CODES)).default([]).meta({
      description: "A code whose rows are dropped. By default: every error, and duplicate.",
      value: "CODE",
    }),
    fix: fixOption,
    where: whereOption,
    fixedOut: z
      .string()
      .min(1)
      .optional()
      .meta({ description: "Where to list the repairs; NAME.fixed.jsonl by default.", holds: "path" }),
    droppedOut: z
      .string()
      .min(1)
      .optional()
      .meta({ description: "Where to list the dropped rows; NAME.dropped.jsonl by default.", holds: "path" }),
  }),
  result: z.object({
    trainer: trainerInfo.optional(),
    num_kept: z.int(),
    num_dropped: z.int(),
    /** A row counts under its first reason, so these add up to `num_dropped`. */
    dropped: z.record(z.string(), z.int()),
    /** With `fix`: how many of the kept rows each code repaired. */
    fixed: z.record(z.string(), z.int()).optional(),
    out: z.string(),
    dropped_out: z.string(),
    fixed_out: z.string().optional(),
  }),
});
export type CleanOptions = JobOptions<typeof cleanJob>;
export type CleanResult = JobResult<typeof cleanJob>;
