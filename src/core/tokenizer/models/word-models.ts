import { BPE } from "@huggingface/tokenizers";
import { fallbackByte, fallbackToken } from "../byte-spelling";
import { bytesOf, type Image } from "../image";
import { type Model, type ModelSettings, mergedPair } from "../tokenizer-json";
import { mergeSymbols } from "./merge";
import { nodeOf, root, slotOf, trieIn } from "./trie";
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
      return wordPieces(model, trieIn(image), unknown);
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

function wordPieces(model: ModelSettings, trie: Int32Array, unknown: number[]): WordModel {
  const limit = model.max_input_chars_per_word ?? 100;
  const continuing = nodeOf(trie, model.continuing_subword_prefix ?? "##");
  return (word) => {
    if (word.length > limit && [...word].length > limit) return unknown;
    const ids: number[] = [];
    for (let start = 0; start < word.length; ) {
      let longest = 0;
      for (let at = start, node = start === 0 ? root : continuing; at < word.length; ) {
        node = slotOf(trie, node, word.charCodeAt(at++));
        if (trie[node + 1] === 0) break;
        if (trie[node + 2] === 0) continue;
        longest = trie[node + 2];
        start = at;
      }
      if (longest === 0) return unknown;
      ids.push(longest - 1);
    }
    return ids;
  };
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

type Merges = NonNullable<Model["merges"]>;

function bytePairs(model: ModelSettings, merges: Merges, idOf: IdOf, unknown: number[]): WordModel {
  const standsIn = (token: string): boolean => token === model.unk_token || fallbackByte(token) !== undefined;
  const needsOwnMerger = model.continuing_subword_prefix || merges.some((merge) => mergedPair(merge).some(standsIn));
  const unknownToken = unknown.length > 0 ? (model.unk_token ?? undefined) : undefined;

  /** Puts byte tokens or the unknown token in place of what the vocabulary lacks, or else drops it. */
  function known(symbols: string[]): string[] {
    return symbols.flatMap((symbol, index) => {
      const tokens = spelled(symbol);
      const isFused = model.fuse_unk && index > 0 && !spelled(symbols[index - 1]);
      return tokens ?? (unknownToken === undefined || isFused ? [] : [unknownToken]);
    });
  }

  function spelled(symbol: string): string[] | undefined {
    if (idOf(symbol) !== undefined) return [symbol];
    return model.byte_fallback && fallbackIds(symbol, idOf)
      ? Array.from(Buffer.from(symbol), fallbackToken)
      : undefined;
  }

  const split = needsOwnMerger ? ownMerger(model, merges, known) : libraryMerger(model, merges);
  // The neighbours of a dropped character merge across the gap.
  const dropsFirst = !needsOwnMerger && unknownToken === undefined && !model.byte_fallback;
  return (word) => {
    const whole = model.ignore_merges ? idOf(word) : undefined;
    if (whole !== undefined) return [whole];
    return known(split(dropsFirst ? known([...word]).join("") : word)).flatMap((token) => idOf(token) ?? []);
  };
}

function libraryMerger(model: ModelSettings, merges: Merges): (word: string) => string[] {
  const library = new BPE({ ...model, vocab: {}, merges } as never);
  return (word) => library.bpe(word);
}

/** The library knows neither `continuing_subword_prefix` nor merges of byte tokens and the unknown token. */
function ownMerger(
  model: ModelSettings,
  merges: Merges,
  known: (symbols: string[]) => string[],
): (word: string) => string[] {
  const prefix = model.continuing_subword_prefix ?? "";
  const ranks = new Map(merges.map((merge, rank) => [JSON.stringify(mergedPair(merge)), rank]));
  return (word) => {
    const symbols = [...word].map((character, index) => (index > 0 ? prefix : "") + character);
    if (symbols.length > 0) symbols[symbols.length - 1] += model.end_of_word_suffix ?? "";
    return mergeSymbols(known(symbols), (left, right) => {
      const rank = ranks.get(JSON.stringify([left, right]));
      return rank === undefined ? undefined : { rank, merged: left + right.slice(prefix.length) };
    });
  };
}
