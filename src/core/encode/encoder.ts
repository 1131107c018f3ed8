import type { ModelOptions } from "../../contracts/options";
import type { Problem } from "../../contracts/problem";
import type { Conversation, Example } from "../records/record";
import type { Spans, Tokenizer } from "../tokenizer/tokenizer";
import type { Loss } from "./audit";
import type { Leak } from "./leaks";

/** An example as the model sees it, before any cut. */
export interface Encoded {
  /** Tokens that the post-processor puts around a text or completion row (BOS) are in `ids` alone, with empty spans. */
  text: string;
  ids: Uint32Array;
  /** 1 for each token under the loss. Absent where the mask cannot be known. */
  mask?: Uint8Array;
  /** `template`: from generation blocks. `derived`: worked out from the rendering. `row`: the row's shape says it. */
  maskSource: MaskSource;
  spans?: Spans;
  /** What was mended before rendering, in words. */
  mends: string[];
  /** What the template left out. Absent if nothing. */
  lost?: Loss[];
  /** For a conversation with a mask, the tokens `[start, end)` of each trained stretch, and the index of its message. */
  trainedTurns?: { message?: number; start: number; end: number }[];
}

export type MaskSource = "template" | "derived" | "row" | "unknown";
export type TrainOn = ModelOptions["trainOn"];

export interface EncodeOptions {
  generationPrompt?: boolean;
  /** Give `spans` too. */
  spans?: boolean;
}

/** Why an example cannot be encoded: a problem whose place the caller knows. */
export interface EncodeFailure {
  problem: Omit<Problem, "at">;
  /** Where the template raised, if it has a file of its own. */
  templateAt?: { file: string; line: number };
}

/**
 * The one path from an example to tokens. One thread owns it.
 * A template that runs away is no fault of one row: every method throws an `InputError` for it.
 */
export interface Encoder {
  readonly tokenizer: Tokenizer;
  readonly hasTemplate: boolean;
  encode(example: Example, options?: EncodeOptions): Encoded | EncodeFailure;
  /** The text alone. */
  render(conversation: Conversation, options?: { generationPrompt?: boolean }): { text: string } | EncodeFailure;
  /** Where the template prints Python's spelling of a value. */
  leaks(conversation: Conversation): Leak[];
  /** The added token that ends the last assistant turn of a conversation, if the template writes one. */
  endOfTurn(): { id: number; content: string } | undefined;
}
