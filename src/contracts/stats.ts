import * as z from "zod";
import { defineJob, type OptionMeta } from "./job";
import { type LengthTables, MEASURES, type Measure } from "./measures";
import {
  dataOptions,
  forceOption,
  lengthOptions,
  modelOptions,
  outputOptions,
  trainerOptions,
  whereOption,
} from "./options";
import { problem } from "./problem";
import { SHAPE_LABELS, type ShapeName } from "./shapes";
import { tokenizerInfo } from "./tokenizer";
import { keptFigures, trainerInfo } from "./trainers";

const figure = z.number().nullable();

/** pandas' `describe()`, with `null` where it has NaN. */
const summary = z.object({
  count: z.int(),
  mean: figure,
  std: figure,
  min: figure,
  "25%": figure,
  "50%": figure,
  "75%": figure,
  max: figure,
});
export type Summary = z.infer<typeof summary>;

/** What a maximum length costs. */
const cutCost = z.object({
  max_length: z.int(),
  num_rows_cut: z.int(),
  num_tokens_lost: z.int(),
  /** Rows that have trained tokens and keep none. It is `null` where there is no mask. */
  num_rows_losing_all_trained: z.int().nullable(),
  /** When every sequence that is kept is padded to the maximum length. */
  num_padding_tokens: z.int(),
  padding_share: z.number(),
});
export type CutCost = z.infer<typeof cutCost>;

/** An integer that a JavaScript number cannot hold is given as a string. */
const rowId = z.union([z.string(), z.number()]);

const openInstructKeys = z.object({
  turns_summary: summary,
  user_prompt_lengths_summary: summary,
  assistant_response_lengths_summary: summary,
  total_lengths_summary: summary,
  num_instances_with_total_length_gt_512: z.int(),
  num_instances_with_total_length_gt_768: z.int(),
  num_instances_with_total_length_gt_1024: z.int(),
  num_instances_with_total_length_gt_1536: z.int(),
  num_instances_with_total_length_gt_2048: z.int(),
  num_instances_with_total_length_gt_4096: z.int(),
  top_100_longest_instances: z.array(rowId),
  prompt_lengths_summary: summary,
  completion_lengths_summary: summary,
  prompt_completion_lengths_summary: summary,
  num_instances_with_prompt_length_gt_512: z.int(),
  num_instances_with_completion_length_gt_512: z.int(),
  num_instances_with_prompt_completion_length_gt_512: z.int(),
  num_instances_with_completion_length_gt_768: z.int(),
  num_instances_with_prompt_completion_length_gt_1024: z.int(),
});

const lengthTables: z.ZodType<LengthTables> = z.partialRecord(
  z.enum(Object.keys(MEASURES) as Measure[]),
  z.array(z.tuple([z.int(), z.int()])),
);

export const statsReport = z.object({
  format_version: z.literal(1),
  data: z.object({ name: z.string(), format: z.string(), num_files: z.int(), size_in_bytes: z.int().nullable() }),
  shape: z.enum(Object.keys(SHAPE_LABELS) as ShapeName[]),
  tokenizer: tokenizerInfo,
  trainer: trainerInfo.optional(),
  /** With a trainer: what it trains on, in all and of each dataset. The other figures are from before its cut. */
  kept: keptFigures.optional(),
  datasets: z.array(keptFigures.extend({ name: z.string(), data: z.string() })).optional(),
  /** With a trainer: the rows that it leaves out. `problems` has the reasons. */
  num_dropped: z.int().optional(),
  num_instances: z.int(),
  ...openInstructKeys.partial().shape,
  text_lengths_summary: summary.optional(),
  chosen_lengths_summary: summary.optional(),
  rejected_lengths_summary: summary.optional(),
  templated_lengths_summary: summary.optional(),
  trained_lengths_summary: summary.optional(),
  role_lengths_summaries: z.record(z.string(), summary).optional(),
  /** What a row's length counts. `model`: all that the model sees. `content`: its texts alone, for want of a template. */
  length_basis: z.enum(["model", "content"]),
  /** Of a pair, the longer side. */
  sequence_lengths_summary: summary,
  total_tokens: z.int(),
  total_trained_tokens: z.int().nullable(),
  /** Part of `total_tokens`: all that the counted images expand to, with their markers. Older reports lack these. */
  total_image_tokens: z.int().optional(),
  num_images: z.int().optional(),
  /** The figures depend on image files, which can change while the data stays the same. */
  reads_image_files: z.literal(true).optional(),
  /** The processor's setting that caps an image's tokens, and what lower values of it would save. */
  image_limits: z
    .object({ key: z.string(), value: z.int(), others: z.array(z.object({ value: z.int(), tokens_saved: z.int() })) })
    .optional(),
  train_on: modelOptions.trainOn.unwrap(),
  /** How many rows have a mask from each source: `template`, `derived`, `row` or `unknown`. */
  mask_sources: z.record(z.string(), z.int()),
  length_keeping_95_percent: z.int().nullable(),
  length_keeping_99_percent: z.int().nullable(),
  model_max_length: z.int().nullable(),
  overflow: lengthOptions.overflow.unwrap(),
  /** There when a maximum length was given. */
  at_max_length: cutCost.optional(),
  longest_rows: z.array(
    z.object({ row: z.int(), line: z.int().optional(), file: z.string(), id: rowId.optional(), length: z.int() }),
  ),
  /** With a filter: it, and the rows that it left out. No other figure counts them. */
  where: z.string().optional(),
  num_filtered: z.int().optional(),
  group_by: z.string().optional(),
  /** The largest first. The rows that lack the column have the value null, and a list or an object is given as JSON. */
  groups: z
    .array(
      z.object({
        value: z.union([z.string(), z.number(), z.boolean(), z.null()]),
        num_instances: z.int(),
        total_tokens: z.int(),
        total_trained_tokens: z.int().nullable(),
      }),
    )
    .optional(),
  num_skipped: z.int(),
  /** Rows that the template refuses. Their contents are counted; they have no length as the model sees it. */
  num_template_errors: z.int(),
  problem_counts: z.record(z.string(), z.int()),
  problems: z.array(problem),
  length_tables: lengthTables,
});
export type StatsReport = z.infer<typeof statsReport>;

const openInstructFlag = (flag: string, meta: OptionMeta, description: string): z.ZodOptional<z.ZodString> =>
  z
    .string()
    .min(1)
    .optional()
    .meta({ flag, ...meta, description, terminalOnly: true });

export const statsJob = defineJob({
  name: "stats",
  summary: "Count a dataset's tokens as the model will see them, and show what a maximum length would cut.",
  positional: "data",
  shardable: true,
  options: z
    .object({
      ...dataOptions,
      data: dataOptions.data.optional(),
      ...modelOptions,
      ...trainerOptions,
      ...lengthOptions,
      where: whereOption,
      groupBy: z.string().min(1).optional().meta({
        description: "Also give the totals for each value of this column, or of a path such as meta.lang.",
        value: "COLUMN",
      }),
      noTemplate: z.boolean().default(false).describe("Count contents alone, with no chat template or special tokens."),
      out: outputOptions.out.optional().meta({ description: "Also save the report here, as JSON." }),
      force: forceOption,
      dataPath: openInstructFlag(
        "data_path",
        { holds: "data" },
        "In place of DATA: print open-instruct's report alone, as JSON.",
      ),
      savePath: openInstructFlag(
        "save_path",
        { holds: "file" },
        "With --data_path: also save that report, over any earlier one.",
      ),
      messagesKey: openInstructFlag("messages_key", { value: "COLUMN" }, "The same as --map messages=COLUMN."),
      responseKey: openInstructFlag("response_key", { value: "COLUMN" }, "The same as --map completion=COLUMN."),
    })
    .refine(
      ({ data, dataPath, trainerConfig, trainerSet }) =>
        dataPath === undefined ? (data ?? trainerConfig ?? trainerSet) !== undefined : data === undefined,
      "Give DATA or --data_path, but not both.",
    )
    .refine(
      ({ savePath, dataPath }) => !savePath || dataPath,
      "--save_path goes with --data_path; with DATA, use --out.",
    ),
  result: statsReport,
});
