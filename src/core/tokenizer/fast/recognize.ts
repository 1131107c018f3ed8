// Decides whether the fast engine gives exactly what the reference would. Anything in doubt is left to the general one.
import { fallbackByte, fallbackToken } from "../byte-spelling";
import type { FastPlan } from "../compiled";
import { eachDigit, otherPatterns, splitPatterns, usualSpelling } from "../patterns";
import type { SentencePieceModel } from "../sentencepiece/model-proto";
import { mergedPair, prependSchemeOf, Scanned, type Step, type TokenizerJson } from "../tokenizer-json";
import type { VocabularyTables } from "../vocabulary";
import { type SplitterName, splitters } from "./splitters";

/** What the tables are built from. */
export interface BytePairModel {
  plan: FastPlan;
  tokens: string[];
  idOf(token: string): number | undefined;
  /** Where they are built already. */
  vocabulary?: VocabularyTables;
  /** Four numbers a merge: left, right, merged and rank. */
  merges: Uint32Array;
  ignoresMerges: boolean;
  hasUnknown: boolean;
}

/** Three ids fit in one 64-bit word of the table of pairs. */
const maxFastTokens = 2 ** 20;

export function recognizeJson(json: TokenizerJson): BytePairModel | undefined {
  const { model, tokens, idOf } = json;
  const isPlain = !model.dropout && !model.continuing_subword_prefix && !model.end_of_word_suffix;
  if (model.type !== "BPE" || !isPlain || tokens.length + json.addedTokens.length > maxFastTokens) return undefined;
  const plan = byteLevelPlan(json) ?? sentencePiecePlan(json);
  if (!plan) return undefined;

  const isSentencePiece = plan.pattern === "sentencepiece";
  // Splitting before every `▁` is the same as never merging there.
  const splitsAtSpaces = json.preTokenizers.some((step) => step.type === "Metaspace" && step.split !== false);
  const scanned = model.vocab instanceof Scanned ? model.vocab : undefined;
  const all = scanned?.merges ?? mergesOf(json);
  if (!all || (isSentencePiece && mergesBytes(all, tokens))) return undefined;
  return {
    plan,
    tokens,
    idOf,
    vocabulary: scanned?.tables,
    merges: splitsAtSpaces ? all.filter((_, at) => !tokens[all[at - (at % 4) + 1]].startsWith("▁")) : all,
    ignoresMerges: model.ignore_merges === true,
    hasUnknown: Boolean(model.unk_token || model.byte_fallback),
  };
}

function mergesOf({ model: { merges: listed = [] }, idOf }: TokenizerJson): Uint32Array | undefined {
  const merges = new Uint32Array(listed.length * 4);
  for (let rank = 0, at = 0; rank < listed.length; rank++) {
    const [left, right] = mergedPair(listed[rank]);
    const [leftId, rightId, mergedId] = [idOf(left), idOf(right), idOf(left + right)];
    if (leftId === undefined || rightId === undefined || mergedId === undefined) return undefined;
    merges[at++] = leftId;
    merges[at++] = rightId;
    merges[at++] = mergedId;
    merges[at++] = rank;
  }
  return merges;
}

function mergesBytes(merges: Uint32Array, tokens: string[]): boolean {
  const isByte = new Uint8Array(tokens.length);
  for (let id = 0; id < tokens.length; id++) if (fallbackByte(tokens[id] ?? "") !== undefined) isByte[id] = 1;
  for (let at = 0; at < merges.length; at += 4)
    if (isByte[merges[at]] | isByte[merges[at + 1]] | isByte[merges[at + 2]]) return true;
  return false;
}

function byteLevelPlan({ normalizers, preTokenizers }: TokenizerJson): FastPlan | undefined {
  const last = preTokenizers.at(-1);
  const before = preTokenizers.slice(0, -1);
  if (last?.type !== "ByteLevel" || !normalizers.every(({ type }) => type === "NFC")) return undefined;
  if (last.add_prefix_space && before.length > 0) return undefined;
  const pattern = splitterOf([...before.map(patternOf), ...(last.use_regex === false ? [] : [splitPatterns.gpt2])]);
  const prefix = last.add_prefix_space ? "unless-spaced" : "never";
  return pattern && { kind: "fast", pattern, prefix, normalizer: normalizers.length > 0 ? "nfc" : "none" };
}

/** These match every character, so to remove what they do not match is to isolate their matches. */
const gapless = Object.values({ ...splitPatterns, ...otherPatterns }).filter((one) => one !== otherPatterns.bloom);

/** The pattern whose matches a step isolates. */
function patternOf({ type, pattern, behavior, invert, individual_digits }: Step): string | undefined {
  if (type === "Digits") return individual_digits ? eachDigit : undefined;
  // The step `Digits` has a newer Unicode table than that pattern.
  if (type !== "Split" || pattern?.Regex === undefined || pattern.Regex === eachDigit) return undefined;
  const spelled = usualSpelling(pattern.Regex);
  return behavior === "Isolated" || (behavior === "Removed" && invert && gapless.includes(spelled))
    ? spelled
    : undefined;
}

function splitterOf(found: (string | undefined)[]): SplitterName | undefined {
  const isFound = (patterns: string[]): boolean =>
    patterns.length === found.length && patterns.every((pattern, index) => usualSpelling(pattern) === found[index]);
  return found.length > 0
    ? (Object.keys(splitters) as SplitterName[]).find((name) => isFound(splitters[name].patterns))
    : undefined;
}

function sentencePiecePlan({ normalizers, preTokenizers, model, idOf }: TokenizerJson): FastPlan | undefined {
  const needed = ["▁", ...Array.from({ length: 256 }, (_, byte) => fallbackToken(byte))];
  if (!model.byte_fallback || model.ignore_merges || needed.some((token) => idOf(token) === undefined))
    return undefined;
  const plan = { kind: "fast", pattern: "sentencepiece" } as const;
  const [step] = preTokenizers;
  if (normalizers.length === 0) {
    if (preTokenizers.length !== 1 || step.type !== "Metaspace" || step.replacement !== "▁") return undefined;
    const prefix = ({ always: "unless-spaced", first: "first-unless-spaced", never: "never" } as const)[
      prependSchemeOf(step)
    ];
    return prefix && { ...plan, prefix, normalizer: "none" };
  }
  const [first] = normalizers;
  const last = normalizers[normalizers.length - 1];
  const prepends = first.type === "Prepend" && first.prepend === "▁";
  const marksSpaces = last.type === "Replace" && last.pattern?.String === " " && last.content === "▁";
  // Gemma splits at spaces, of which none are left by then.
  const splitsNothing = preTokenizers.every(
    ({ type, pattern, invert }) => type === "Split" && pattern?.String === " " && !invert,
  );
  if (!marksSpaces || !splitsNothing || normalizers.length !== (prepends ? 2 : 1)) return undefined;
  return { ...plan, prefix: prepends ? "every-section" : "never", normalizer: "spaces" };
}

export function recognizeModel(model: SentencePieceModel): BytePairModel | undefined {
  const { pieces } = model;
  const keepsText = model.characterMap.length === 0 && !model.removeExtraWhitespaces && model.escapeWhitespaces;
  if (model.type !== "bpe" || !model.byteFallback || model.whitespaceAsSuffix || !keepsText) return undefined;
  const tokens = pieces.map(({ text }) => text);
  const ids = new Map(tokens.map((token, id) => [token, id]));
  const isOdd = pieces.some(
    ({ text, type }) => type === "unused" || text.includes(" ") || (type === "unknown" && [...text].length === 1),
  );
  if (isOdd || !ids.has("▁") || ids.size < tokens.length || tokens.length > maxFastTokens) return undefined;

  const prefix = model.addDummyPrefix ? "whole-text" : "never";
  return byScores({ kind: "fast", pattern: "sentencepiece", prefix, normalizer: "model" }, pieces, (token) =>
    ids.get(token),
  );
}

/** llama.cpp merges into a token of any type. But one that it matches whole is gone from the text by then. */
export function recognizeScores(json: TokenizerJson, scores: number[]): BytePairModel | undefined {
  const plan = sentencePiecePlan(json);
  if (!plan || json.tokens.length + json.addedTokens.length > maxFastTokens) return undefined;
  const matched = new Set(json.addedTokens.filter(({ content }) => !content.includes("▁")).map(({ id }) => id));
  const pieces = Array.from(json.tokens, (text = "", id): Piece => {
    const type =
      fallbackByte(text) !== undefined ? "byte" : matched.has(id) || text.includes(" ") ? "control" : "normal";
    return { text, score: scores[id], type };
  });
  return byScores(plan, pieces, json.idOf);
}

type Piece = SentencePieceModel["pieces"][number];

/** SentencePiece merges the neighbours that make the piece with the highest score, however it is cut. */
function byScores(plan: FastPlan, pieces: Piece[], idOf: BytePairModel["idOf"]): BytePairModel | undefined {
  const scores = [...new Set(pieces.map(({ score }) => score))].sort((a, b) => b - a);
  const ranks = new Map(scores.map((score, rank) => [score, rank]));
  const merges: number[] = [];
  for (const [id, { text, score, type }] of pieces.entries()) {
    if (type !== "normal") continue;
    let cut = 0;
    for (const character of text) {
      if (idOf(character) === undefined) return undefined;
      const [left, right] = [idOf(text.slice(0, cut)), idOf(text.slice(cut))];
      const joins =
        left !== undefined && right !== undefined && pieces[left].type !== "byte" && pieces[right].type !== "byte";
      if (joins) merges.push(left, right, id, ranks.get(score) ?? 0);
      cut += character.length;
    }
  }
  return {
    plan,
    tokens: pieces.map(({ text }) => text),
    idOf,
    merges: Uint32Array.from(merges),
    ignoresMerges: false,
    hasUnknown: true,
  };
}
