import * as z from "zod";
import { defineJob } from "./job";
import {
  dataOptions,
  forceOption,
  lengthOptions,
  modelOptions,
  outputOptions,
  seedOption,
  tokenCount,
  tokenizerSource,
  trainerOptions,
  trainingDataOptions,
  whereOption,
} from "./options";
import { problem } from "./problem";
import { tokenizerInfo } from "./tokenizer";
import { trainerInfo } from "./trainers";

const textOptions = {
  field: z.string().min(1).optional().meta({ description: "The column of the text; text by default.", value: "NAME" }),
};

const folderOptions = {
  out: z.string().min(1).meta({ description: "The folder to write.", holds: "folder" }),
  force: forceOption,
};

// These have no zod defaults, so that `prepare` can tell when they are given beside --tokenizer.
const trainingOptions = {
  vocabSize: tokenCount
    .max(2 ** 24)
    .optional()
    .describe("The size of the vocabulary, with its special tokens and before the chat tokens; 32,000 by default."),
  minFrequency: z.int().nonnegative().optional().describe("How often a pair must occur to be merged; 2 by default."),
  pattern: z.enum(["gpt2", "llama3", "o200k"]).optional().describe("How text is split into words; gpt2 by default."),
  specialTokens: z.array(z.string().min(1)).optional().meta({
    description: "A special token of your own, after <s> <pad> </s> <unk> <mask>.",
    flag: "special-token",
    value: "TOKEN",
  }),
  namedTokens: z.record(z.string(), z.string().min(1)).optional().meta({
    description: "Gives the bos, pad, eos, unk or mask token another text.",
    flag: "named-token",
    value: "ROLE=TOKEN",
  }),
  instruct: z.boolean().default(false).describe("Add <|user|>, <|bot|>, <|end|> and a chat template."),
  curve: z.boolean().default(false).describe("Also measure compression against vocabulary size on held-out rows."),
};
export type TrainingOptions = z.output<z.ZodObject<typeof trainingOptions>>;

const rowCounts = {
  num_rows: z.int(),
  num_skipped: z.int(),
  problem_counts: z.record(z.string(), z.int()),
  problems: z.array(problem),
};

const compressionCurve = z.object({
  num_held_out_rows: z.int(),
  num_held_out_bytes: z.int(),
  points: z.array(z.object({ vocab_size: z.int(), num_tokens: z.int(), bytes_per_token: z.number() })),
});
export type CompressionCurve = z.infer<typeof compressionCurve>;

const training = z.object({
  requested_vocab_size: z.int(),
  /** Before the chat tokens. */
  trained_vocab_size: z.int(),
  num_merges: z.int(),
  num_bytes: z.int(),
  num_words: z.int(),
  num_distinct_words: z.int(),
  curve: compressionCurve.optional(),
});
export type Training = z.infer<typeof training>;

export const savedTokenizer = z.object({
  vocab_size: z.int(),
  /** The id of each named and each new special token, by its text. */
  special_tokens: z.record(z.string(), z.int()),
  has_chat_template: z.boolean(),
  /** Absent when an existing tokenizer was used. */
  training: training.optional(),
  /** The tokens that an existing tokenizer gained. */
  added_tokens: z.array(z.string()).optional(),
});
export type SavedTokenizer = z.infer<typeof savedTokenizer>;

export const trainTokenizerJob = defineJob({
  name: "train-tokenizer",
  summary: "Train a byte-level BPE tokenizer that transformers loads.",
  positional: "data",
  shardable: true,
  options: z.object({ ...dataOptions, ...textOptions, ...folderOptions, ...trainingOptions }),
  result: savedTokenizer.extend({ path: z.string(), ...rowCounts }),
});

export const prepareJob = defineJob({
  name: "prepare",
  summary: "Save a slice of a corpus and a tokenizer for a Python trainer.",
  positional: "data",
  options: z.object({
    ...dataOptions,
    ...textOptions,
    ...folderOptions,
    shardIndex: z.int().nonnegative().default(0).describe("Which slice to take, from 0."),
    shardSize: z.int().positive().optional().describe("The rows in a slice; by default all rows are one slice."),
    tokenizer: tokenizerSource.optional().meta({
      description: "Use this tokenizer in place of training one: a folder, a tokenizer.json or a Hub id.",
      holds: "tokenizer",
    }),
    ...trainingOptions,
  }),
  result: savedTokenizer.extend({
    path: z.string(),
    dataset_path: z.string(),
    tokenizer_path: z.string(),
    /** The source's rows `[start, end)`, from 0. */
    slice: z.object({ start: z.int(), end: z.int(), short: z.boolean() }),
    ...rowCounts,
  }),
});

const splitFigures = z.object({ path: z.string(), num_rows: z.int(), num_sequences: z.int(), num_tokens: z.int() });

export const tokenizeJob = defineJob({
  name: "tokenize",
  summary: "Write token ids and labels that a trainer reads as they are.",
  positional: "data",
  shardable: true,
  options: z.object({
    ...trainingDataOptions,
    ...modelOptions,
    ...trainerOptions,
    ...outputOptions,
    out: outputOptions.out.meta({
      description: "A .parquet, .arrow, .jsonl or .bin file; any other path becomes a folder for load_from_disk.",
      holds: "path",
    }),
    maxLength: lengthOptions.maxLength,
    overflow: z
      .enum([...lengthOptions.overflow.unwrap().options, "split"])
      .default("right")
      .describe("What a row past the maximum length loses; split makes several sequences of it."),
    where: whereOption,
    pack: z.boolean().default(false).describe("Fill rows of the maximum length with whole sequences, by best fit."),
    withImages: z.boolean().default(false).describe("Write the column of images even if the first rows have none."),
    validation: z.number().min(0).max(0.5).default(0).meta({
      description: "The share of the rows to set apart as a validation split, such as 0.01.",
      value: "SHARE",
    }),
    seed: seedOption,
    dtype: z
      .enum(["uint16", "uint32"])
      .optional()
      .describe("The ids of a .bin file; by default the smaller that fits."),
  }),
  result: z.object({
    path: z.string(),
    format: z.enum(["dataset", "arrow", "parquet", "jsonl", "bin"]),
    dtype: z.enum(["uint16", "uint32"]).optional(),
    tokenizer: tokenizerInfo,
    trainer: trainerInfo.optional(),
    /** The source's rows that were used. `num_rows` counts the rows written, which packing makes fewer. */
    num_instances: z.int(),
    num_sequences: z.int(),
    num_tokens: z.int(),
    num_trained_tokens: z.int(),
    /** What padding every row to the maximum length, or else to the longest row, would add. */
    padding_share: z.number(),
    /** With a filter: the rows that it left out. */
    num_filtered: z.int().optional(),
    num_truncated: z.int(),
    num_tokens_cut: z.int(),
    dropped: z.object({ too_long: z.int(), nothing_to_train: z.int(), by_trainer: z.int().optional() }),
    splits: z.object({ train: splitFigures, validation: splitFigures.optional() }),
    ...rowCounts,
  }),
});

const textFigures = {
  num_bytes: z.int(),
  num_words: z.int(),
  num_tokens: z.int(),
  bytes_per_token: z.number().nullable(),
  tokens_per_word: z.number().nullable(),
  unknown_rate: z.number().nullable(),
  byte_fallback_rate: z.number().nullable(),
};

const tokenizerFigures = z.object({
  tokenizer: tokenizerInfo,
  ...textFigures,
  num_unused_tokens: z.int(),
  unused_share: z.number(),
  by_script: z.array(z.object({ script: z.string(), ...textFigures })),
});
export type TokenizerFigures = z.infer<typeof tokenizerFigures>;

export const compareJob = defineJob({
  name: "compare",
  summary: "Measure how well several tokenizers fit your data.",
  positional: "data",
  options: z.object({
    ...dataOptions,
    ...textOptions,
    tokenizers: z.array(tokenizerSource).min(1).meta({
      description: "A tokenizer to measure; a single one is set beside the built-in tokenizer.",
      flag: "tokenizer",
      holds: "tokenizer",
    }),
    builtIn: z.boolean().default(false).describe("Also measure the built-in tokenizer."),
  }),
  result: z.object({ tokenizers: z.array(tokenizerFigures), ...rowCounts }),
});
