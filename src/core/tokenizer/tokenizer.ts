import type { TokenizerInfo } from "../../contracts/tokenizer";
import type { Instance } from "./fast/wasm";

/** Token `i` covers `text.slice(starts[i], ends[i])`. Tokens that share a character each cover all of it. */
export interface Spans {
  starts: Uint32Array;
  ends: Uint32Array;
}

/** The post-processor's layout: fixed tokens around the first (`A`) and second (`B`) sequence. */
export type FramePart = { typeId: number } & ({ sequence: "A" | "B" } | { id: number });

export interface AddedToken {
  id: number;
  content: string;
  special: boolean;
}

/** What the files beside a tokenizer say. */
export interface TokenizerConfig {
  /** `bos_token`, `eos_token`, `pad_token` and every other named token: the variables that a template gets. */
  specialTokens: Record<string, string>;
  additionalSpecialTokens: string[];
  /** Where a server stops: `eos_token` and the ids of `generateStop`, or for a GGUF file those of llama.cpp. */
  stopIds: number[];
  /** Where transformers' `generate` stops, which never asks the tokenizer. Absent where the folder has neither file. */
  generateStop?: { ids: number[]; file: "generation_config.json" | "config.json" };
  modelMaxLength?: number;
  paddingSide: "left" | "right";
  truncationSide: "left" | "right";
  /** Whether transformers returns `token_type_ids` for this tokenizer. */
  hasTypeIds: boolean;
}

/** No method adds special tokens, pads or truncates. Added tokens inside the text are matched. One thread owns it. */
export interface Tokenizer {
  readonly info: TokenizerInfo;
  readonly config: TokenizerConfig;
  readonly addedTokens: readonly AddedToken[];
  readonly frames: { single: FramePart[]; pair: FramePart[] };
  readonly unknownId: number | undefined;
  /** The fast engine itself, for code that feeds it bytes. */
  readonly wasm?: { instance: Instance; hasNormalizer: boolean; splitsAfterLines?: boolean };
  count(text: string): number;
  encode(text: string): Uint32Array;
  /** The same ids with no copy, so the next call overwrites them. */
  encodeInPlace?(text: string): Uint32Array;
  /**
   * There are no spans where a normalizer makes it impossible to align the tokens with the text.
   * With `spansInPlace`, the next call may overwrite them.
   */
  encodeWithSpans(text: string, spansInPlace?: boolean): { ids: Uint32Array; spans?: Spans };
  decode(ids: ArrayLike<number>): string;
  /** A token as the vocabulary spells it (`Ġthe`), and back. */
  idToToken(id: number): string | undefined;
  tokenToId(token: string): number | undefined;
  /** The bytes of text that a token stands for (` the`), which may be part of a character. */
  tokenBytes(id: number): Uint8Array;
}

/** The part of a tokenizer that turns text into ids. */
export type Engine = Pick<Tokenizer, "count" | "encode" | "encodeInPlace" | "encodeWithSpans" | "wasm">;
