import * as z from "zod";
import { defineJob } from "./job";
import { lengthOptions, modelOptions, trainerOptions, trainingDataOptions } from "./options";
import { problem } from "./problem";
import { tokenizerInfo } from "./tokenizer";
import { trainerInfo } from "./trainers";

/** One line of `render --json`. */
export interface RenderedLine {
  row: number;
  /** Where a config has several. Rows count from the start of each. */
  dataset?: string;
  /** A preference row gives one line for each side. */
  side?: "chosen" | "rejected";
  /** Always whole: only the ids and the mask are cut. */
  text: string;
  input_ids: number[];
  /** Null where the mask cannot be known. */
  assistant_mask: number[] | null;
  /** Only where the trainer gives some token another label than its id. */
  labels?: number[];
  mask_source: "template" | "derived" | "row" | "trainer" | "unknown";
  /** The trained stretches `[start, end)` of `text`, in code points. */
  trained_spans: [number, number][] | null;
}

export const renderJob = defineJob({
  name: "render",
  summary: "Show rows as the model sees them: text, token ids and loss mask.",
  positional: "data",
  emitsLines: z.custom<RenderedLine>(),
  options: z.object({
    ...trainingDataOptions,
    ...modelOptions,
    ...trainerOptions,
    ...lengthOptions,
    row: z.int().positive().optional().describe("Render only this row, counted from 1."),
    generationPrompt: z.boolean().default(false).describe("End with the prompt for the assistant's next turn."),
  }),
  result: z.object({
    tokenizer: tokenizerInfo,
    trainer: trainerInfo.optional(),
    num_instances: z.int(),
    num_skipped: z.int(),
    /** Rows that `--overflow drop` or the trainer left out. */
    num_dropped: z.int(),
    problems: z.array(problem),
  }),
});
