import * as z from "zod";
import { defineJob } from "./job";
import { dataOptions, modelOptions, outputOptions, sourceOptions, whereOption } from "./options";
import type { SourceName } from "./pair-reasons";
import { problem } from "./problem";
import { SHAPE_LABELS, type ShapeName } from "./shapes";

const shapeName = z.enum(Object.keys(SHAPE_LABELS) as ShapeName[]);

export const rewriteOptions = {
  parseToolArguments: z
    .boolean()
    .default(false)
    .describe("Turn tool arguments that are stored as strings into objects."),
  foldSystem: z.boolean().default(false).describe("Put the system turn at the start of the first user turn."),
  plainContent: z
    .boolean()
    .default(false)
    .describe("Make each turn's content a string: empty where it is missing, and joined where it is text parts."),
};

export const convertJob = defineJob({
  name: "convert",
  summary: "Write a dataset of any format and shape as messages, in JSONL or Parquet.",
  positional: "data",
  options: z.object({
    ...dataOptions,
    ...outputOptions,
    where: whereOption,
    ...modelOptions,
    to: z.enum(["messages", "same"]).default("messages").describe("The shape to write; same changes only the format."),
    format: z.enum(["jsonl", "parquet"]).optional().describe("The format to write; by default the name of --out says."),
    ...rewriteOptions,
  }),
  result: z.object({
    path: z.string(),
    format: z.enum(["jsonl", "parquet"]),
    /** The shape that was read; null with `--to same`, which needs none. */
    shape: shapeName.nullable(),
    num_rows: z.int(),
    num_skipped: z.int(),
    /** With a filter: the rows that it left out. */
    num_filtered: z.int().optional(),
    problem_counts: z.record(z.string(), z.int()),
    problems: z.array(problem),
  }),
});

export const describeJob = defineJob({
  name: "describe",
  summary: "Tell a dataset's format, shape and size.",
  options: z.object({
    ...sourceOptions,
    map: dataOptions.map,
    count: z.boolean().default(false).describe("Count the rows even if that takes a pass over much data."),
  }),
  result: z.object({
    format: z.enum(["jsonl", "json", "parquet", "arrow", "csv", "text"]),
    shape: shapeName.nullable(),
    /** Why there is no shape. */
    problem: problem.optional(),
    /** What rows of no shape are to `pairs`. */
    comparisons: z.custom<SourceName>().optional(),
    num_rows: z.int().nullable(),
    num_files: z.int(),
    size: z.int().nullable(),
  }),
});
