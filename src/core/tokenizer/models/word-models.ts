import { BPE } from "@huggingface/tokenizers";
import { fallbackToken } from "../byte-spelling";
import { bytesOf, type Image } from "../image";
import { type Model, type ModelSettings, mergedPair } from "../tokenizer-json";
import { mergeSymbols } from "./merge";
import { createViterbi } from "./unigram";

/** The ids of one word. */
export type WordModel = (word: string) => number[];
/** Looks in the model's own vocabulary, where an added token is not. */
export type IdOf = (token: string) => number | undefined;

export function createWordModel(model: ModelSettings, image: Image, idOf: IdOf, unknownId?: number): WordModel {
  const unknown = unknownId === undefined ? [] : [unknownId];
  switch (model.type) {
    case "WordLevel":
      return (word) => [idOf(word) ?? unknown].flat();
    case "WordPiece":
      return (word) => longestPieces(word, model, idOf) ?? unknown;
    case "Unigram":
      return unigram(model, image, idOf, unknown);
    case "BPE":
      return bytePairs(model, JSON.parse(bytesOf(image, "merges").toString()), idOf, unknown);
  }
}

/** The byte pieces of a text, if the vocabulary has them all. */
export function fallbackIds(text: string, idOf: IdOf): number[] | undefined {
  const ids = Array.from(Buffer.from(text), (byte) => idOf(fallbackToken(byte)));
  return ids.every((id) => id !== undefined) ? ids : undefined;
}

function longestPieces(word: string, model: ModelSettings, idOf: IdOf): number[] | undefined {
  const limit = model.max_input_chars_per_word ?? 100;
  if (word.length > limit && [...word].length > limit) return undefined;
  const ids: number[] = [];
  for (let start = 0, end = word.length; start < word.length; ) {
    if (end === start) return undefined;
    const id = idOf((start > 0 ? (model.continuing_subword_prefix ?? "##") : "") + word.slice(start, end));
    if (id === undefined) end--;
    else {
      ids.push(id);
      [start, end] = [end, word.length];
    }
  }
  return ids;
}

function unigram(model: ModelSettings, image: Image, idOf: IdOf, unknown: number[]): WordModel {
  const viterbi = createViterbi(image, 64);
  const isUnknown = (id: number | undefined): boolean => id === -1 || (id !== undefined && id === unknown[0]);
  return (word) => {
    const ids: number[] = [];
    let start = 0;
    viterbi(word).forEach(({ id, end }, index, cuts) => {
      if (!isUnknown(id)) ids.push(id);
      else if (isUnknown(cuts[index + 1]?.id)) return;
      else {
        const run = word.slice(start, end);
        const bytes = model.byte_fallback && idOf(run) === undefined ? fallbackIds(run, idOf) : undefined;
        for (const part of bytes ?? unknown) ids.push(part);
      }
      start = end;
    });
    return ids;
  };
}

function bytePairs(
  model: ModelSettings,
  merges: NonNullable<Model["merges"]>,
  idOf: IdOf,
  unknown: number[],
): WordModel {
  const split = model.continuing_subword_prefix ? prefixedMerger(model, merges) : libraryMerger(model, merges);
  // With no unknown token Rust drops what it cannot spell, and the neighbours then merge across the gap.
  const dropsUnknown = unknown.length === 0 && !model.byte_fallback;
  return (word) => {
    const whole = model.ignore_merges ? idOf(word) : undefined;
    if (whole !== undefined) return [whole];
    const known = dropsUnknown ? [...word].filter((character) => idOf(character) !== undefined).join("") : word;
    const ids: number[] = [];
    let followsUnknown = false;
    for (const token of split(known)) {
      const id = idOf(token);
      const found = id !== undefined ? [id] : model.byte_fallback ? fallbackIds(token, idOf) : undefined;
      ids.push(...(found ?? (followsUnknown && model.fuse_unk ? [] : unknown)));
      followsUnknown = !found;
    }
    return ids;
  };
}

function libraryMerger(model: ModelSettings, merges: Model["merges"]): (word: string) => string[] {
  const library = new BPE({ ...model, vocab: {}, merges } as never);
  return (word) => library.bpe(word);
}

/** The library does not know `continuing_subword_prefix`. */
function prefixedMerger(model: ModelSettings, merges: NonNullable<Model["merges"]>): (word: string) => string[] {
  const prefix = model.continuing_subword_prefix ?? "";
  const ranks = new Map(merges.map((merge, rank) => [JSON.stringify(mergedPair(merge)), rank]));
  return (word) => {
    const symbols = [...word].map((character, index) => (index > 0 ? prefix : "") + character);
    if (symbols.length > 0) symbols[symbols.length - 1] += model.end_of_word_suffix ?? "";
    return mergeSymbols(symbols, (left, right) => {
      const rank = ranks.get(JSON.stringify([left, right]));
      return rank === undefined ? undefined : { rank, merged: left + right.slice(prefix.length) };
    });
  };
}
