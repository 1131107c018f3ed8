// The jobs behind the editor's previews. They run in a warm process, on text that the editor holds.
import * as z from "zod";
import { defineJob } from "./job";
import { lengthOptions, modelOptions, rowOptions } from "./options";
import type { Problem } from "./problem";

/** Tokens `[start, end)`. */
export interface TokenRange {
  start: number;
  end: number;
}

export interface TokenSequence {
  side?: "chosen" | "rejected";
  ids: number[];
  /** The text that each token completes. It is empty for a token that holds only the start of a character. */
  pieces: string[];
  /** How the vocabulary spells each id that occurs. */
  spellings: Record<number, string>;
  /** Those of the ids that are added tokens, such as `<|im_end|>`. */
  addedIds: number[];
  /** `none`: typed text, which has no loss. */
  maskSource: "template" | "derived" | "row" | "unknown" | "none";
  trained: TokenRange[];
  /** What the trainer keeps at the maximum length. */
  kept: TokenRange;
}

export interface Preview {
  /** The tokenizer's name, once it has loaded. */
  tokenizer?: string;
  /** Empty when there is a problem. */
  sequences: TokenSequence[];
  /** What was mended, and what the template left out or leaked. */
  notes: string[];
  problem?: Problem;
  /** Where in its own file the template failed. */
  templateAt?: { file: string; line: number };
}

export type LineCount =
  { length: number; numTrained?: number; chosenAndRejected?: number[]; text?: string } | { problem: Problem };

const previewOptions = { ...modelOptions, ...lengthOptions, map: rowOptions.map };

/** Bad input is a `problem` in the result, not a failure. */
export const previewJob = defineJob({
  name: "preview",
  summary: "Show one row, or typed text, as tokens.",
  options: z.object({
    ...previewOptions,
    /** A row's JSON, of any shape. */
    row: z.string().optional(),
    /** Text to encode as it is, in place of a row. */
    text: z.string().optional(),
    /** The unsaved text of the file `template`. */
    templateSource: z.string().optional(),
    generationPrompt: z.boolean().default(false),
  }),
  result: z.custom<Preview>(),
});

export const countLinesJob = defineJob({
  name: "count-lines",
  summary: "Count the tokens of some rows.",
  options: z.object({
    ...previewOptions,
    lines: z.array(z.string()),
    /** The lines are plain text, not rows. */
    plain: z.boolean().default(false),
    /** Also give the rendered text, up to about this many characters. */
    maxTextLength: z.int().optional(),
  }),
  result: z.custom<{ tokenizer: string; counts: LineCount[] }>(),
});
