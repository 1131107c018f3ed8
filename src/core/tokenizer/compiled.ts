import type { Image } from "./image";
import type { SentencePieceModel } from "./sentencepiece/model-proto";
import type { Tokenizer } from "./tokenizer";
import type { AddedTokenRule, ModelSettings, Step } from "./tokenizer-json";
import type { Vocabulary } from "./vocabulary";

export interface StepsPlan {
  kind: "steps";
  normalizers: Step[];
  preTokenizers: Step[];
  model: ModelSettings;
}

export type SentencePiecePlan = { kind: "sentencepiece" } & Omit<
  SentencePieceModel,
  "pieces" | "characterMap" | "bosPiece" | "eosPiece" | "padPiece"
>;

/** All that is known of a tokenizer beside its tables, as plain JSON. */
export interface Description {
  plan: StepsPlan | SentencePiecePlan;
  engine: "fast" | "general";
  /** `sentencepiece` is any `.model` file. */
  family: "byte-level" | "wordpiece" | "sentencepiece" | "other";
  vocabSize: number;
  addedTokens: AddedTokenRule[];
  frames: Tokenizer["frames"];
  decoders: Step[];
  unknownId?: number;
  /** `bos_token` and its kin, where the file itself names them. */
  namedTokens?: Record<string, string>;
  splitsLikeGpt2?: boolean;
  prependsInNormalizer?: boolean;
}

/** A tokenizer's file, parsed and turned into tables. */
export interface Compiled {
  description: Description;
  image: Image;
}

export interface EngineParts extends Compiled {
  vocabulary: Vocabulary;
  tokenBytes(id: number): Uint8Array;
}
