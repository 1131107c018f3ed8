import * as z from "zod";
import { defineJob } from "./job";
import { rowOptions, sourceOptions, tokenizerSource } from "./options";
import { problem } from "./problem";
import { tokenizerInfo } from "./tokenizer";

/** One line of `encode --json`. */
export interface EncodedLine {
  input_ids: number[];
}

const { strict, maxProblems, workers, cache } = rowOptions;

export const encodeJob = defineJob({
  name: "encode",
  summary: "Print the token ids of one text field of each row.",
  positional: "data",
  emitsLines: z.custom<EncodedLine>(),
  options: z.object({
    ...sourceOptions,
    tokenizer: tokenizerSource.optional(),
    field: z.string().min(1).default("text").meta({
      description: "The column that holds the text, or a path to it such as messages[0].content.",
      value: "NAME",
    }),
    addSpecialTokens: z.boolean().default(false).describe("Add the tokens that the tokenizer puts around a text."),
    strict,
    maxProblems,
    workers,
    cache,
  }),
  result: z.object({
    tokenizer: tokenizerInfo,
    num_instances: z.int(),
    num_skipped: z.int(),
    problems: z.array(problem),
  }),
});
