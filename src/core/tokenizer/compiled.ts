import type { AutoClass } from "./auto/class-of";
import type { SplitterName } from "./fast/splitters";
import type { prefixes } from "./fast/wasm";
import type { Image } from "./image";
import type { SentencePieceModel } from "./sentencepiece/model-proto";
import type { Tokenizer } from "./tokenizer";
import type { AddedTokenRule, ModelSettings, SavedSettings, Step } from "./tokenizer-json";
import type { Vocabulary } from "./vocabulary";

export interface FastPlan {
  kind: "fast";
  pattern: SplitterName;
  prefix: (typeof prefixes)[number];
  /** `spaces` turns them into `▁` between added tokens; a `.model` does so before it looks for any. */
  normalizer: "none" | "nfc" | "spaces" | "model";
}

export interface StepsPlan {
  kind: "steps";
  normalizers: Step[];
  preTokenizers: Step[];
  model: ModelSettings;
  /** The steps are BERT's, which the WebAssembly engine also knows. */
  isBert?: boolean;
}

export type SentencePiecePlan = { kind: "sentencepiece" } & Omit<
  SentencePieceModel,
  "pieces" | "characterMap" | "bosPiece" | "eosPiece" | "padPiece"
>;

/** A GGUF file's SentencePiece vocabulary. */
export interface ScoresPlan {
  kind: "scores";
  addsSpace: boolean;
}

/** All that is known of a tokenizer beside its tables, as plain JSON. */
export interface Description {
  plan: FastPlan | StepsPlan | SentencePiecePlan | ScoresPlan;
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
  savedSettings?: SavedSettings;
  /** The class that `AutoTokenizer` builds. Absent for the generic one. */
  autoClass?: AutoClass;
  /** What that class does otherwise than we do. */
  difference?: string;
  /** What the files leave unsaid, and what was taken for it. */
  assumption?: string;
  /** How its file falls short of being this tokenizer: the configs change its tokens, or it is of another kind. */
  departure?: "added-tokens" | "converted";
  splitsSpecialTokens?: boolean;
  /** For a GGUF file: its `tokenizer.ggml.model` and `.pre`, and all the ids at which llama.cpp stops. */
  gguf?: { model: string; pre?: string; stopIds: number[] };
}

/** Whether the tables have to lie in a memory of WebAssembly. */
export const runsInWasm = ({ plan }: Description): boolean =>
  plan.kind === "fast" || (plan.kind === "steps" && plan.isBert === true);

/** The added tokens that are looked for in a text. */
export function matchedTokens({ addedTokens, splitsSpecialTokens }: Description): AddedTokenRule[] {
  return splitsSpecialTokens ? addedTokens.filter(({ special }) => !special) : addedTokens;
}

/** A tokenizer's file, parsed and turned into tables. */
export interface Compiled {
  description: Description;
  image: Image;
}

export interface Loaded extends Compiled {
  /** For the fast engine, the memory that the image lies in. */
  memory?: WebAssembly.Memory;
  contentHash: string;
}

export interface EngineParts extends Compiled {
  vocabulary: Vocabulary;
  tokenBytes(id: number): Uint8Array;
}
