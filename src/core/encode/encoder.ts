import type { Problem } from "../../contracts/problem";
import type { Example } from "../records/record";
import type { Spans, Tokenizer } from "../tokenizer/tokenizer";

/** An example as the model sees it, before any cut. */
export interface Encoded {
  text: string;
  ids: Uint32Array;
  /** 1 for each token under the loss. Absent where the mask cannot be known. */
  mask?: Uint8Array;
  /** `template`: from generation blocks. `derived`: worked out from the rendering. `row`: the row's shape says it. */
  maskSource: "template" | "derived" | "row" | "unknown";
  spans?: Spans;
  /** What was mended before rendering, in words. */
  mends: string[];
}

export interface EncodeOptions {
  generationPrompt?: boolean;
  /** Give `spans` too. */
  spans?: boolean;
}

/** Why an example cannot be encoded: a problem whose place the caller knows. */
export interface EncodeFailure {
  problem: Omit<Problem, "at">;
}

/** The one path from an example to tokens. One thread owns it. */
export interface Encoder {
  readonly tokenizer: Tokenizer;
  readonly hasTemplate: boolean;
  encode(example: Example, options?: EncodeOptions): Encoded | EncodeFailure;
}
