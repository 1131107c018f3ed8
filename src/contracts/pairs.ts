import * as z from "zod";
import type { PairBatch } from "./collator";
import { defineJob, type JobInput, type JobOptions, type JobResult } from "./job";
import { dataOptions, forceOption, modelOptions, outputOptions, seedOption, tokenCount } from "./options";
import { DROP_REASONS, type DropReason, SOURCE_TITLES, type SourceName } from "./pair-reasons";
import { position, problem } from "./problem";
import { tokenizerInfo } from "./tokenizer";

const dropReason = z.enum(Object.keys(DROP_REASONS) as DropReason[]);
const sourceName = z.enum(Object.keys(SOURCE_TITLES) as SourceName[]);
const countsByReason = z.partialRecord(dropReason, z.int());
const form = z.enum(["standard", "conversational"]);
const httpUrl = z.url({ protocol: /^https?$/, error: "expected a URL that starts with http:// or https://" });
const { trainOn: _trainOn, ...templateOptions } = modelOptions;

const dropIdenticalAfterCut = z
  .boolean()
  .default(false)
  .describe("Drop the pairs whose two sides have the same tokens once they are cut to --max-length.");

const negativeOptions = {
  generations: z.string().min(1).optional().meta({
    description: "Rows of prompt, completion and model, whose completions become rejected answers.",
    holds: "data",
  }),
  server: httpUrl.optional().meta({
    description: "An OpenAI-compatible server that writes rejected answers, such as http://127.0.0.1:8080/v1.",
    value: "URL",
  }),
  model: z.string().min(1).optional().meta({
    description: "The model to ask, by default the server's only one; or the name for generations that have none.",
    value: "NAME",
  }),
  generate: z.boolean().default(true).describe("Ask the server for the generations that no earlier run has saved."),
  negatives: z.int().min(1).max(100).default(1).describe("How many generations to ask for each prompt."),
  temperature: z.number().nonnegative().default(1).describe("The sampling temperature of generations."),
  maxNewTokens: tokenCount.default(1024).describe("The longest generation, in the server's tokens."),
  concurrency: z.int().min(1).max(256).default(4).describe("How many requests to have open at once."),
  timeout: z.number().positive().max(86_400).default(300).meta({
    description: "How long to wait for one generation.",
    value: "SECONDS",
  }),
  retries: z.int().min(0).max(100).default(5).describe("How often to send a request again after a failure."),
};

export const pairsOptions = z.object({
  ...dataOptions,
  data: dataOptions.data.meta({
    description:
      "Comparisons in a file, a folder, a glob or a URL; or webgpt or summarize-from-feedback, to fetch them.",
    holds: "data",
  }),
  ...outputOptions,
  format: z.enum(["trl", "grouped"]).default("trl").describe("One pair a line, or one prompt with its pairs a line."),
  form: form.optional().describe("Write strings or lists of messages; by default as the source has them."),
  withMargin: z.boolean().default(false).describe("Write each pair's margin, which RewardTrainer adds to its loss."),
  ties: z.enum(["drop", "keep"]).default("drop").describe("Drop ties, or keep them with the second answer as chosen."),
  keep: z
    .array(z.enum(["empty", "identical", "repeated", "contradictory"]))
    .default([])
    .meta({ description: "Keep pairs that would be dropped for this reason.", value: "REASON" }),
  pairing: z
    .enum(["all", "best-worst", "adjacent"])
    .default("all")
    .describe("Which pairs to make of a prompt's scored or ranked answers."),
  minMargin: z.number().nonnegative().default(0).describe("Drop pairs whose scores or ranks differ by less."),
  maxComparisons: z
    .int()
    .nonnegative()
    .optional()
    .describe("The most pairs for one prompt, drawn at random; 0 keeps all. By default 3 for summaries, else 0."),
  confThreshold: z.number().optional().describe("Drop summary comparisons whose confidence is lower."),
  promptSuffix: z.string().default(" TLDR;").meta({ description: "What follows a text to summarize.", value: "TEXT" }),
  validation: z.number().min(0).lt(1).optional().meta({
    description: "The same as --validation-share, which it beats; 0 writes no second file.",
    value: "SHARE",
  }),
  validationShare: z.number().gt(0).lt(1).optional().meta({
    description: "The share of prompts, such as 0.05, that go to a second file, NAME.validation.EXT.",
    value: "SHARE",
  }),
  seed: seedOption,
  ...templateOptions,
  maxLength: tokenCount.optional().describe("Count the pairs that a trainer cuts to this many tokens."),
  dropIdenticalAfterCut,
  ...negativeOptions,
  decisions: z.string().min(1).optional().meta({
    description: "The file of review decisions; by default DATA.review, or OUT.review where DATA is no local path.",
    holds: "file",
  }),
  review: z.boolean().default(true).describe("Apply the review decisions."),
  mirror: httpUrl.optional().meta({
    description: "Fetch webgpt and summarize-from-feedback from this copy of OpenAI's public storage.",
    value: "URL",
  }),
});

const pairsReport = z.object({
  format_version: z.literal(1),
  source: sourceName,
  form,
  num_prompts: z.int(),
  num_pairs: z.int(),
  /** A row that holds no comparison counts as one, so that `num_pairs` and these add up to `num_comparisons`. */
  dropped: countsByReason,
  num_comparisons: z.int(),
  num_rows: z.int(),
  /** Rows that gave at least one pair. With `dropped_rows` they add up to `num_rows`. */
  num_rows_used: z.int(),
  dropped_rows: countsByReason,
  outputs: z.array(
    z.object({ split: z.enum(["train", "validation"]), path: z.string(), num_prompts: z.int(), num_pairs: z.int() }),
  ),
  /** Lengths are in characters. */
  length_bias: z.object({
    num_chosen_longer: z.int(),
    num_rejected_longer: z.int(),
    num_same_length: z.int(),
    /** Of the pairs whose answers differ in length. */
    longer_wins_share: z.number().nullable(),
    mean_chosen_length: z.number(),
    mean_rejected_length: z.number(),
  }),
  /** A bin holds the margins from `from` to `to`, both of which occur. */
  margins: z.array(z.object({ from: z.number(), to: z.number(), count: z.int() })),
  truncation: z
    .object({ tokenizer: tokenizerInfo, max_length: z.int(), num_cut: z.int(), num_identical: z.int() })
    .optional(),
  negatives: z
    .object({
      models: z.array(z.object({ name: z.string(), num_pairs: z.int() })),
      server_model: z.string().optional(),
      num_generated: z.int(),
      num_resumed: z.int(),
      /** Generations for prompts that the data lacks. */
      num_unmatched: z.int(),
    })
    .optional(),
  review: z
    .object({
      path: z.string(),
      num_kept: z.int(),
      num_swapped: z.int(),
      num_dropped: z.int(),
      /** Decisions about pairs that this build does not hold. */
      num_unmatched: z.int(),
    })
    .optional(),
  problems: z.array(problem),
});
export type PairsReport = z.infer<typeof pairsReport>;

export const pairsJob = defineJob({
  name: "pairs",
  summary: "Build preference pairs from comparisons, rankings or other models",
  positional: "data",
  options: pairsOptions,
  result: pairsReport,
});
export type PairsOptions = JobOptions<typeof pairsJob>;
export type PairsInput = JobInput<typeof pairsJob>;

export const collateJob = defineJob({
  name: "collate",
  summary: "Turn preference pairs into padded batches for a reward model",
  positional: "data",
  emitsLines: z.custom<PairBatch>(),
  options: z.object({
    ...dataOptions,
    tokenizer: modelOptions.tokenizer,
    batchSize: z.int().positive().default(8).describe("How many lines of the data make one batch."),
    maxLength: tokenCount.optional().describe("The longest sequence; by default the tokenizer's own maximum."),
    padding: z.enum(["longest", "max_length", "none"]).default("longest").describe("What to pad each sequence to."),
    padToMultipleOf: tokenCount.optional().describe("Round the padded length up to a multiple of this."),
    padToken: z.string().min(1).optional().meta({ description: "Pad with this token.", value: "TOKEN" }),
    paddingSide: z.enum(["left", "right"]).optional().describe("Where to pad; by default as the tokenizer says."),
    dropTokenType: z.boolean().default(false).describe("Leave out token_type_ids."),
    dropIdenticalAfterCut,
    out: outputOptions.out.optional().meta({ description: "A .jsonl or .safetensors file to write.", holds: "path" }),
    force: forceOption,
  }),
  result: z.object({
    format_version: z.literal(1),
    tokenizer: tokenizerInfo,
    num_batches: z.int(),
    num_pairs: z.int(),
    num_tokens: z.int(),
    num_padding_tokens: z.int(),
    num_cut: z.int(),
    num_identical_after_cut: z.int(),
    num_skipped: z.int(),
    problems: z.array(problem),
  }),
});

// The jobs below serve the editor alone.

const decision = z.enum(["keep", "swap", "drop"]);
export type Decision = z.infer<typeof decision>;

/** A pair for people to read, the way round that the source has it. */
const shownPair = z.object({
  id: z.string(),
  at: position,
  prompt: z.string(),
  /** Of a prompt that has several. */
  turns: z.array(z.object({ role: z.string(), text: z.string() })).optional(),
  chosen: z.string(),
  rejected: z.string(),
  margin: z.number().optional(),
  model: z.string().optional(),
  dropped: dropReason.optional(),
  decision: decision.optional(),
});
export type ShownPair = z.infer<typeof shownPair>;

export const pairsPreviewJob = defineJob({
  name: "pairs-preview",
  summary: "Name a dataset's kind of comparisons and show the first",
  options: pairsOptions.omit({ out: true, force: true }),
  /** There is no `source` where the rows' kind is unknown, and `problem` says why. */
  result: z.object({
    columns: z.array(z.string()),
    source: sourceName.optional(),
    problem: problem.optional(),
    pairs: z.array(shownPair),
  }),
});

/** Which comparisons a review goes through: those behind one number of the report. */
const pairFilter = z.discriminatedUnion("kind", [
  z.object({
    kind: z.enum(["all", "written", "chosen-longer", "rejected-longer", "same-length", "cut", "identical-after-cut"]),
  }),
  z.object({ kind: z.literal("dropped"), reason: dropReason, wholeRows: z.boolean().optional() }),
  z.object({ kind: z.literal("margin"), from: z.number(), to: z.number() }),
  z.object({ kind: z.literal("model"), name: z.string() }),
  z.object({ kind: z.literal("decided"), decision }),
]);
export type PairFilter = z.infer<typeof pairFilter>;

export const pairsReviewJob = defineJob({
  name: "pairs-review",
  summary: "Record a decision, if there is one, and show one pair of a build",
  options: z.object({
    build: pairsOptions,
    filter: pairFilter,
    /** From 0. Without it, the first pair with no decision. */
    index: z.int().nonnegative().optional(),
    decide: z.object({ id: z.string().regex(/^[0-9a-f]{48}$/), decision: decision.nullable() }).optional(),
  }),
  result: z.object({
    index: z.int(),
    total: z.int(),
    numDecided: z.int(),
    pair: shownPair.optional(),
  }),
});
export type ReviewPage = JobResult<typeof pairsReviewJob>;
