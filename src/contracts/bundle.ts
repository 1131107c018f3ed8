import * as z from "zod";
import { defineJob } from "./job";
import { forceOption, modelOptions, rowOptions, sourceOptions, tokenCount } from "./options";
import { problem } from "./problem";

const bundleFormat = z.enum(["task", "litertlm"]);
export type BundleFormat = z.infer<typeof bundleFormat>;

const file = (description: string): z.ZodOptional<z.ZodString> =>
  z.string().min(1).optional().meta({ description, holds: "file" });
const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);

/** The settings that are plain values in both the options and the metadata. They have the names that Google gives them. */
const promptSettings = {
  bytesToUnicode: z.boolean().optional().describe("Map bytes to characters as GPT-2 does (.task only)."),
  promptPrefixUser: text("The text before a user's turn."),
  promptSuffixUser: text("The text after a user's turn."),
  promptPrefixModel: text("The text before the model's turn."),
  promptSuffixModel: text("The text after the model's turn."),
  promptPrefixSystem: text("The text before a system message."),
  promptSuffixSystem: text("The text after a system message."),
  systemPrompt: text("The text that starts every session (.task only)."),
  userRoleToken: text("The token that marks a user's turn (.task only)."),
  systemRoleToken: text("The token that marks a system message (.task only)."),
  modelRoleToken: text("The token that marks the model's turn (.task only)."),
  endRoleToken: text("The token that ends a turn (.task only)."),
  maxNumTokens: tokenCount
    .max(2 ** 31 - 1)
    .optional()
    .describe("The most tokens in a session; by default the model's context length (.litertlm only)."),
};
export type PromptSettings = z.infer<z.ZodObject<typeof promptSettings>>;

const trainingOptions = {
  tokenizer: z.string().min(1).optional().meta({
    description: "The tokenizer of training, to compare the device with: a folder, a file or a Hub id.",
    holds: "tokenizer",
  }),
  template: modelOptions.template,
  templateName: modelOptions.templateName,
  variables: modelOptions.variables,
  prompt: z.string().min(1).default("What is 2 + 2?").describe("The message on which prompts are compared."),
  data: sourceOptions.data.optional().meta({ description: "Your own text, on which the two tokenizers are compared." }),
  config: sourceOptions.config,
  split: sourceOptions.split,
  map: rowOptions.map,
};
export type TrainingOptions = z.output<z.ZodObject<typeof trainingOptions>>;

const port = z.object({ name: z.string(), type: z.string(), shape: z.array(z.int()) });
const signature = z.object({ key: z.string(), inputs: z.array(port), outputs: z.array(port) });
export type Signature = z.infer<typeof signature>;

const modelFacts = z.object({
  num_logits: z.int().nullable(),
  prefill_lengths: z.array(z.int()),
  context_length: z.int().nullable(),
  /** `cache` is a guess from the cache's shape. `set-at-load`: the mask holds a placeholder. */
  context_source: z.enum(["mask", "cache", "set-at-load", "unknown"]),
});
export type ModelFacts = z.infer<typeof modelFacts>;

const sampleAgreement = z.object({
  num_texts: z.int(),
  num_encoded_differently: z.int(),
  num_printed_differently: z.int(),
});

/** The device's tokenizer against training's. */
const tokenizerAgreement = z.object({
  probes: sampleAgreement,
  data: sampleAgreement.nullable(),
  /** Tokens that the device prints as other text than they stand for. */
  num_unprintable_tokens: z.int(),
  /** The first of those, as the vocabulary spells them. */
  unprintable_tokens: z.array(z.string()),
  /** The first disagreements, each cut down to the tokens around it. `printed` is the device's text of `training`. */
  examples: z.array(
    z.object({ text: z.string(), training: z.array(z.int()), device: z.array(z.int()), printed: z.string() }),
  ),
});
export type TokenizerAgreement = z.infer<typeof tokenizerAgreement>;

const promptComparison = z.object({
  equal: z.boolean(),
  tokens: z.array(z.object({ id: z.int(), token: z.string(), seen_by: z.enum(["both", "training", "device"]) })),
});
export type PromptComparison = z.infer<typeof promptComparison>;

/** A bundle's metadata beside its start and stop tokens. What it does not set is absent. */
const metadata = z.object({
  bytes_to_unicode: z.boolean().optional(),
  prompt_prefix_user: z.string().optional(),
  prompt_suffix_user: z.string().optional(),
  prompt_prefix_model: z.string().optional(),
  prompt_suffix_model: z.string().optional(),
  prompt_prefix_system: z.string().optional(),
  prompt_suffix_system: z.string().optional(),
  system_prompt: z.string().optional(),
  user_role_token: z.string().optional(),
  system_role_token: z.string().optional(),
  model_role_token: z.string().optional(),
  end_role_token: z.string().optional(),
  max_num_tokens: z.int().optional(),
  jinja_template: z.string().optional(),
});

const bundleReport = z.object({
  path: z.string(),
  size: z.number(),
  /** Judged by content. `tflite` is a bare model. */
  format: z.enum([...bundleFormat.options, "tflite", "unknown"]),
  /** Of a .litertlm's header. */
  version: z.string().optional(),
  attributes: z.record(z.string(), z.string()).optional(),
  entries: z.array(
    z.object({
      name: z.string(),
      kind: z.enum(["model", "sentencepiece", "tokenizer-json", "metadata", "other"]),
      offset: z.number(),
      size: z.number(),
      attributes: z.record(z.string(), z.string()).optional(),
      signatures: z.array(signature).optional(),
    }),
  ),
  model: modelFacts.nullable(),
  tokenizer: z.object({ kind: z.enum(["sentencepiece", "tokenizer-json"]), vocab_size: z.int() }).nullable(),
  start_token: z.string().nullable(),
  stop_tokens: z.array(z.string()),
  /** What the device makes of each of those, in their order. */
  start_token_ids: z.array(z.int()),
  stop_token_ids: z.array(z.array(z.int())),
  metadata,
  /** Metadata that Tokenloom has no option for, and keeps in a rebuild. */
  other_fields: z.array(z.string()),
  tokenizer_agreement: tokenizerAgreement.nullable(),
  prompt_comparison: promptComparison.nullable(),
  problems: z.array(problem),
});
export type BundleReport = z.infer<typeof bundleReport>;

export const bundleJob = defineJob({
  name: "bundle",
  summary: "Bundle a TFLite model and its tokenizer as a .task or .litertlm for a device.",
  options: z.object({
    out: z.string().min(1).meta({ description: "The bundle; its extension is added if missing.", holds: "file" }),
    force: forceOption,
    format: bundleFormat.optional().describe("By default as the name in --out says, else as --from is, else task."),
    tfliteModel: file("The model, with decode and prefill signatures."),
    tokenizerModel: z.string().min(1).optional().meta({
      description: "The tokenizer to put in: a SentencePiece .model, a tokenizer.json, a folder or a Hub id.",
      holds: "tokenizer",
    }),
    from: file("A bundle to rebuild or convert. It gives every part and setting that no other option does."),
    startToken: z.string().optional().meta({ description: 'The token before a session; "" for none.', value: "TOKEN" }),
    stopTokens: z
      .array(z.string().min(1))
      .optional()
      .meta({ description: "A token that ends a reply.", flag: "stop-token", value: "TOKEN" }),
    ...promptSettings,
    embedTemplate: z.string().optional().meta({
      description: 'A Jinja template for the runtime to use in place of the affixes; "" for none (.litertlm only).',
      holds: "file",
    }),
    tfliteEmbedder: file("The embedder, for a model that takes embeddings."),
    tflitePerLayerEmbedder: file("The per-layer embedder."),
    tfliteVisionEncoder: file("The vision encoder."),
    tfliteVisionAdapter: file("The vision adapter."),
    ...trainingOptions,
    propose: z.boolean().default(true).describe("Take the start token, stop tokens and affixes from training."),
    check: z.boolean().default(true).describe("Refuse to write the bundle if the checks find errors."),
  }),
  result: bundleReport,
});

export const inspectJob = defineJob({
  name: "inspect",
  summary: "Show and check what a .task or .litertlm holds, or extract its parts.",
  positional: "bundle",
  options: z.object({
    bundle: z.string().min(1).meta({ description: "A .task or .litertlm file.", holds: "path", value: "BUNDLE" }),
    extract: z.string().min(1).optional().meta({ description: "Write each entry into this folder.", holds: "folder" }),
    force: forceOption,
    verify: z.boolean().default(false).describe("Check the checksums of a .task's large entries too."),
    ...trainingOptions,
  }),
  result: bundleReport.extend({ extracted: z.array(z.string()).optional() }),
});

/** What the editor's Quick Picks offer for a tokenizer, or for the one in a bundle. */
export const bundleChoicesJob = defineJob({
  name: "bundle-choices",
  summary: "List a tokenizer's special tokens, and those that training points to.",
  options: z.object({ source: z.string(), isBundle: z.boolean().default(false) }),
  result: z.object({
    special_tokens: z.array(z.object({ id: z.int(), token: z.string() })),
    /** False for a bare SentencePiece model and for a bundle, whose tokens below are only the customary ones. */
    knows_training: z.boolean(),
    start_token: z.string().nullable(),
    /** What a .task gets where training has no start token. */
    task_start_token: z.string().nullable(),
    stop_tokens: z.array(z.string()),
    /** By the name of their option. */
    affixes: z.record(bundleFormat, z.record(z.string(), z.string())),
    /** Whether a .task would need the tokenizer converted. */
    needs_conversion: z.boolean(),
  }),
});
