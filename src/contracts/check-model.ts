import * as z from "zod";
import { defineJob, type JobOptions, type JobResult } from "./job";
import { forceOption, modelOptions, rowOptions, sourceOptions, trainerOptions } from "./options";
import { position, problem } from "./problem";

const token = z.object({ id: z.int(), token: z.string() });
const comparedToken = token.extend({ seen_by: z.enum(["both", "training", "served"]) });
export type ComparedToken = z.infer<typeof comparedToken>;

const comparison = z.object({
  /** A built-in probe's name, or `row`. */
  name: z.string(),
  at: position.optional(),
  equal: z.boolean(),
  tokens: z.array(comparedToken),
});
export type Comparison = z.infer<typeof comparison>;

/** Where one runtime ends a reply. */
const stops = z.object({ runtime: z.string(), tokens: z.array(token), strings: z.array(z.string()) });

export const checkModelJob = defineJob({
  name: "check-model",
  summary: "Find why an exported model gets another prompt, or other stop tokens, than it was trained with.",
  positional: "model",
  options: z.object({
    model: z.string().min(1).meta({
      description: "A folder, an adapter's folder, a Hub id, a GGUF file, a Modelfile or a bundle.",
      holds: "tokenizer",
      value: "MODEL",
    }),
    trainedAs: z.string().min(1).optional().meta({
      description: "What training used: a model's folder or Hub id, or a trainer's YAML.",
      holds: "tokenizer",
      value: "MODEL",
    }),
    template: modelOptions.template.meta({
      description: "Training's chat template, if not its model's.",
      holds: "file",
    }),
    templateName: modelOptions.templateName,
    variables: modelOptions.variables,
    ...trainerOptions,
    data: sourceOptions.data.optional().meta({ description: "Rows whose prompts are compared too.", holds: "data" }),
    config: sourceOptions.config,
    split: sourceOptions.split,
    map: rowOptions.map,
    maxRows: z.int().positive().max(100_000).default(200).describe("How many of the first rows to compare."),
    server: z.string().min(1).optional().meta({
      description: "A running llama.cpp, Ollama or vLLM to ask for its prompts. It generates nothing.",
      value: "URL",
    }),
    serverModel: z.string().min(1).optional().meta({
      description: "The model's name on that server; by default its only one.",
      value: "NAME",
    }),
    timeout: z.number().positive().max(86_400).default(120).meta({
      description: "How long to wait for the server, which may have to load the model.",
      value: "SECONDS",
    }),
    writeModelfile: z.string().min(1).optional().meta({
      description: "Write a Modelfile with which Ollama makes training's prompt.",
      holds: "path",
    }),
    force: forceOption,
  }),
  result: z.object({
    model: z.string(),
    kind: z.enum(["folder", "adapter", "gguf", "modelfile", "bundle"]),
    trained_as: z.string().optional(),
    server: z
      .object({ url: z.string(), runtime: z.string(), version: z.string().optional(), model: z.string().optional() })
      .optional(),
    architecture: z.string().optional(),
    /** Absent where the files hold none. */
    tokenizer: z
      .object({
        description: z.string(),
        vocab_size: z.int(),
        /** Whether the runtime puts the BOS token before a prompt. */
        adds_bos: z.boolean(),
        /** `bos_token` and its kin. */
        named: z.record(z.string(), token),
      })
      .optional(),
    embedding_rows: z.int().optional(),
    template: z.object({ file: z.string(), language: z.enum(["jinja", "go"]), source: z.string() }).optional(),
    /** The token with which the model ends a reply. */
    turn_end: token.optional(),
    stops: z.array(stops),
    num_probes: z.int(),
    num_rows: z.int(),
    num_different: z.int(),
    /** Every probe, and the first rows that differ. */
    comparisons: z.array(comparison),
    /** The Modelfile that was written. */
    modelfile: z.string().optional(),
    num_errors: z.int(),
    num_warnings: z.int(),
    counts: z.record(z.string(), z.int()),
    problems: z.array(problem),
  }),
});
export type CheckModelOptions = JobOptions<typeof checkModelJob>;
export type ModelReport = JobResult<typeof checkModelJob>;
