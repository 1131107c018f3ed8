// The jobs behind the editor's previews. They run in a warm process, on text that the editor holds.
import * as z from "zod";
import { defineJob } from "./job";
import { lengthOptions, modelOptions, rowOptions, trainerOptions } from "./options";
import type { Problem } from "./problem";
import type { SideLength } from "./side-lengths";
import type { TrainerInfo } from "./trainer-names";

/** Tokens `[start, end)`. */
export interface TokenRange {
  start: number;
  end: number;
}

export interface ShownImage {
  /** Its path or address. Bytes in the row have none. */
  name?: string;
  dataUrl?: string;
  size?: { width: number; height: number };
  scaled?: { width: number; height: number };
  numTokens?: number;
  /** Why there is no picture. */
  note?: string;
}

/** It is copied five times on its way to a view, so it holds no string or plain array element for each token. */
export interface TokenSequence {
  side?: "chosen" | "rejected";
  ids: Uint32Array;
  text: string;
  /** Token `i` completes `text` from `bounds[i]` to `bounds[i + 1]`: nothing if it only starts a character. */
  bounds: Uint32Array;
  /** How the vocabulary spells each id that occurs, as the JSON of `[id, spelling]` pairs. */
  spellings: string;
  /** Those of the ids that are added tokens, such as `<|im_end|>`. */
  addedIds: number[];
  /** `none`: typed text, which has no loss. */
  maskSource: "template" | "derived" | "row" | "trainer" | "unknown" | "none";
  trained: TokenRange[];
  /** What the trainer keeps at the maximum length. */
  kept: TokenRange;
  /** What a trainer cuts from inside `kept`. */
  cutWithin?: TokenRange[];
  images?: (ShownImage & TokenRange)[];
}

export interface Preview {
  /** The tokenizer's name, once it has loaded. */
  tokenizer?: string;
  trainer?: TrainerInfo;
  /** Empty when there is a problem. */
  sequences: TokenSequence[];
  /** What was mended, and what the template left out or leaked. */
  notes: string[];
  /** An error of a row that has tokens only because it was mended. Its message is among the notes too. */
  fault?: Problem;
  /** An unpaired preference whose label is false. */
  isUndesirable?: boolean;
  problem?: Problem;
  /** Where in its own file the template failed. */
  templateAt?: { file: string; line: number };
}

export type LineCount =
  { sides: SideLength[]; fault?: Problem; isUndesirable?: boolean; text?: string } | { problem: Problem };

const previewOptions = {
  ...modelOptions,
  ...trainerOptions,
  /** The unsaved text of the file `trainerConfig`. */
  trainerConfigSource: z.string().optional(),
  /** With a trainer's config: the dataset whose settings the rows take, if not `rowsOf`. */
  data: z.string().optional(),
  ...lengthOptions,
  map: rowOptions.map,
  /** The saved file that the rows stand in, whose shape they must have. */
  rowsOf: z.string().optional(),
  /** The file beside which the rows' images are, if not `rowsOf`. */
  rowFile: z.string().optional(),
};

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
