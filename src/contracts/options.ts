// Options that several jobs share. Spread a group into a job's own options.
import * as z from "zod";
import { trainerName } from "./trainers";

export const tokenCount = z.int().positive();

/** Where the rows are. */
export const sourceOptions = {
  data: z.string().min(1).meta({
    description: "A file, a folder, a glob, - for standard input, an https:// URL or hf://datasets/OWNER/NAME.",
    holds: "data",
  }),
  config: z.string().optional().meta({ description: "The config, as the dataset's README names it.", value: "NAME" }),
  split: z
    .string()
    .optional()
    .meta({ description: "The split, or a workbook's sheet; train by default.", value: "NAME" }),
};

/** How rows are read. */
export const rowOptions = {
  map: z.record(z.string(), z.string()).optional().meta({
    description: "Names the column that holds a field, for rows of no known shape.",
    value: "FIELD=COLUMN",
  }),
  strict: z.boolean().default(false).describe("Stop at the first row that cannot be used."),
  maxProblems: z.int().nonnegative().default(1000).describe("How many problems of each code to list; 0 lists all."),
  workers: z
    .int()
    .positive()
    .max(256)
    .optional()
    .describe("Threads to use; by default as many as CPU and memory allow."),
  cache: z.boolean().default(true).describe("Reuse earlier results whose inputs have not changed."),
};

export const dataOptions = { ...sourceOptions, ...rowOptions };

export const whereOption = z.string().min(1).optional().meta({
  description: "Take only the rows for which this CEL holds, over row, tokens, trained_tokens and turns.",
  value: "EXPR",
});

export const tokenizerSource = z.string().min(1).meta({
  description:
    "A folder, a tokenizer.json, a SentencePiece .model, a GGUF file or a Hub id; by default o200k_base with ChatML.",
  holds: "tokenizer",
});

/** What turns a record into tokens. */
export const modelOptions = {
  tokenizer: tokenizerSource.optional(),
  template: z.string().min(1).optional().meta({
    description: "A file whose chat template replaces the tokenizer's: .jinja, .json or .gguf.",
    holds: "file",
  }),
  templateName: z.string().optional().meta({ description: "Which of several named templates to use.", value: "NAME" }),
  variables: z.record(z.string(), z.string()).optional().meta({
    description: "Sets a template variable to a value written as JSON.",
    flag: "var",
    value: "NAME=JSON",
  }),
  trainOn: z.enum(["assistant", "last", "all"]).default("assistant").describe("Which tokens are under the loss."),
  mediaDir: z.string().min(1).optional().meta({
    description: "Where the relative paths of images start; by default the data file's folder.",
    holds: "path",
    value: "DIR",
  }),
  fetchImages: z.boolean().optional().describe("Download the images that rows name by web addresses, to count them."),
};

/** Whose rules to follow. With none of these, Tokenloom's own apply. */
export const trainerOptions = {
  trainer: trainerName.optional().describe("Follow this trainer's rules and defaults; for preference rows, its DPO."),
  trainerConfig: z.string().min(1).optional().meta({
    description: "The trainer's YAML, which gives the model, the length and the datasets. A flag beats it.",
    holds: "file",
  }),
  trainerSet: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]))
    .optional()
    .meta({ description: "Sets a key of the trainer's config.", value: "KEY=VALUE" }),
  trainerFiles: z.string().min(1).optional().meta({
    description:
      "A site-packages, a checkout or a wheel that holds the trainer; by default the active or nearest Python environment.",
    holds: "path",
  }),
};

/** For a job that follows a trainer, whose config may name the data. */
export const trainingDataOptions = { ...dataOptions, data: dataOptions.data.optional() };

export const lengthOptions = {
  maxLength: tokenCount.optional().describe("The longest sequence that the trainer keeps, in tokens."),
  overflow: z.enum(["right", "left", "drop"]).default("right").describe("What a row past the maximum length loses."),
};

export const forceOption = z.boolean().default(false).describe("Replace an output that exists.");

export const outputOptions = {
  out: z.string().min(1).meta({ description: "Where to write.", holds: "path" }),
  force: forceOption,
};

export const seedOption = z.int().nonnegative().default(0).describe("The seed of all random choices.");

type Parsed<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;
export type SourceOptions = Parsed<typeof sourceOptions>;
export type DataOptions = Parsed<typeof dataOptions>;
export type ModelOptions = Parsed<typeof modelOptions>;
export type TrainerOptions = Parsed<typeof trainerOptions>;
export type TrainingDataOptions = Parsed<typeof trainingDataOptions>;
export type LengthOptions = Parsed<typeof lengthOptions>;
