import type { ModelOptions } from "../../contracts/options";
import type { TokenRange } from "../../contracts/preview";
import type { Problem } from "../../contracts/problem";
import type { TrainerInfo } from "../../contracts/trainers";
import type { Json } from "../../json/value";
import type { Size } from "../media/header";
import type { Expansion, Processor } from "../media/processor";
import type { ImageLocation } from "../media/source";
import type { Conversation, DataRecord, Example, Media, RecordPlace } from "../records/record";
import type { Shape } from "../records/shape";
import type { PlainTurn } from "../templates/outline";
import type { Spans, Tokenizer } from "../tokenizer/tokenizer";
import type { Loss } from "./audit";
import type { Leak } from "./leaks";
import type { RowOutline } from "./outlines";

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
  /** The template fails on the row as it stands. All else here is of the row as the fix would write it. */
  rawFailure?: RowNote;
  /** The images whose tokens are in `ids`, in order. A cut leaves this out. */
  images?: EncodedImage[];
  mediaFaults?: MediaFault[];
  /** What the template left out. Absent if nothing. */
  lost?: Loss[];
  /** For a conversation with a mask, the tokens `[start, end)` of each trained stretch, and the index of its message. */
  trainedTurns?: { message?: number; start: number; end: number }[];
  /** What a trainer's own cut keeps, in order. It stands in for the maximum length and the overflow. */
  kept?: TokenRange[];
  /** Each range of `kept` is a sequence of its own. */
  isSplit?: boolean;
  /** The labels, with -100 outside the mask, if some label is not its token's id. */
  labels?: Int32Array;
}

/** Its range runs from its first marker through its last. `numTokens` also has the line breaks around those. */
export interface EncodedImage extends TokenRange {
  numTokens: number;
  size: Size;
  scaled: Size;
  location: ImageLocation;
  place: RecordPlace;
}

export interface MeasuredImage extends Expansion {
  size: Size;
  location: ImageLocation;
  place: RecordPlace;
}

/** How a trainer prepares an image for the processor. */
export interface ImagePreparation {
  ignoresRotation?: boolean;
  resize?(size: Size): Size;
}

export interface ImageMeasurer {
  readonly processor?: Processor;
  /** Why there is no processor. */
  readonly cause?: string;
  /** `folder` is that of the row's file. */
  measure(image: Media, folder?: string, preparation?: ImagePreparation): MeasuredImage | MediaFault;
}

export interface MediaFault extends RowNote {
  code: "image-unreadable" | "image-count-differs" | "media-not-counted";
  severity: "error" | "warning";
  /** What the message says that is true of other rows too. */
  cause?: string;
  place?: RecordPlace;
}

export type { TokenRange };

export type MaskSource = "template" | "derived" | "row" | "trainer" | "unknown";
export type TrainOn = ModelOptions["trainOn"];

export interface EncodeOptions {
  generationPrompt?: boolean;
  /** Where the template fails and a mend is certain, encode the mended row and give `rawFailure`. */
  mend?: boolean;
  /** A conversation may come back as `Deferred`. */
  defer?: boolean;
  /** Give `spans` too. */
  spans?: boolean;
}

/** Why an example cannot be encoded: a problem whose place the caller knows. */
export interface EncodeFailure {
  problem: Omit<Problem, "at">;
  /** Where the template raised, if it has a file of its own. */
  templateAt?: { file: string; line: number };
  /** The place in the row. */
  path?: string;
}

export type RowNote = Omit<Problem, "at">;

/** What a trainer makes of a row. */
export type TrainerOutcome =
  | EncodeFailure
  | {
      /** The whole sequence, or a pair's chosen and rejected. None for a row that is dropped before it is tokenized. */
      sides: Encoded[];
      /** Why the trainer leaves the row out and goes on. */
      dropped?: RowNote;
      /** The trainer's reading of the row, where Tokenloom's own would mislead or there is none. */
      record?: DataRecord;
      notes?: RowNote[];
    };

/** What jobs need to know of any trainer's settings. */
export interface TrainerPlan {
  /** Nothing if it never cuts. */
  maxLength?: number;
  /** The nearest to what it does with a long row, for charts of other lengths. */
  overflow: "right" | "left" | "drop";
  /** Whether it fills sequences with several rows. Ids and labels are still given for each row. */
  packs?: boolean;
  /** If it trains on prompts because no key says otherwise: the key and value that would mask them. */
  masksPromptsWith?: { key: string; value: string };
}

export interface Trainer {
  readonly info: TrainerInfo;
  readonly plan: TrainerPlan;
  /** The model's own tokenizer and template, with which it will be served. */
  served(): Promise<Encoder>;
  encodeRow(row: { value: Json; record?: DataRecord; shape: Shape }, options?: EncodeOptions): TrainerOutcome;
  /** What `encodeRow` makes of a row that holds only such turns, if that is the same for all that it keeps whole. */
  outline(turns: PlainTurn[], shape: Shape): RowOutline | undefined;
  /** Whether a column is known to have no part in that. */
  ignoresColumn(name: string): boolean;
  /** As a `messages` row of a dataset that has no settings of its own. */
  encodeConversation(conversation: Conversation, options?: EncodeOptions): TrainerOutcome;
}

/**
 * The one path from an example to tokens. One thread owns it.
 * A template that runs away is no fault of one row: every method throws an `InputError` for it.
 */
export interface Encoder {
  readonly tokenizer: Tokenizer;
  readonly hasTemplate: boolean;
  readonly images: ImageMeasurer;
  /** With a trainer, rows go through it. The methods below then still apply Tokenloom's own rules, to its template. */
  readonly trainer?: Trainer;
  encode(example: Example, options?: EncodeOptions): Encoded | EncodeFailure;
  /** The text alone. */
  render(conversation: Conversation, options?: { generationPrompt?: boolean }): { text: string } | EncodeFailure;
  /** What `encode` writes around the contents of such turns, if that is the same for all. */
  outline(turns: PlainTurn[]): RowOutline | undefined;
  /** Where the template prints Python's spelling of a value. */
  leaks(conversation: Conversation): Leak[];
  /** The added token that ends the last assistant turn of a conversation, if the template writes one. */
  endOfTurn(): { id: number; content: string } | undefined;
}
