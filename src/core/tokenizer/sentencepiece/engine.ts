import { AddedTokenFinder } from "../added-tokens";
import { alignTokens, finishSpans } from "../align";
import type { EngineParts, SentencePiecePlan } from "../compiled";
import { bytesOf, floatsOf } from "../image";
import { mergeSymbols } from "../models/merge";
import { type Cut, createViterbi } from "../models/unigram";
import { fallbackIds } from "../models/word-models";
import type { Engine } from "../tokenizer";
import { CharacterMap } from "./character-map";
import { pieceTypes } from "./model-proto";

/** Encodes as SentencePiece does, with any of its settings. The fast engine takes the usual BPE models instead. */
export function createSentencePieceEngine(plan: SentencePiecePlan, parts: EngineParts): Engine {
  const { description, image, vocabulary, tokenBytes } = parts;
  const userDefined = new AddedTokenFinder(description.addedTokens.filter((token) => !token.special));
  const normalize = createNormalizer(plan, bytesOf(image, "characterMap"), userDefined);
  const cut = plan.type === "unigram" ? createViterbi(image, 32) : createMerger(parts, userDefined);
  const unknownId = description.unknownId ?? 0;

  function encode(raw: string): Uint32Array {
    const text = normalize(raw.toWellFormed());
    const ids: number[] = [];
    let start = 0;
    for (const { id, end } of cut(text)) {
      if (id >= 0) ids.push(id);
      else if (plan.byteFallback)
        ids.push(...(fallbackIds(text.slice(start, end), (token) => vocabulary.id(token)) ?? []));
      else if (ids.at(-1) !== unknownId) ids.push(unknownId);
      start = end;
    }
    return Uint32Array.from(ids);
  }

  return {
    count: (text) => encode(text).length,
    encode,
    encodeWithSpans(text) {
      const ids = encode(text);
      const spans = alignTokens(text.toWellFormed(), Array.from(ids, tokenBytes));
      return { ids, spans: spans && finishSpans(spans) };
    },
  };
}

function createNormalizer(
  plan: SentencePiecePlan,
  mapBytes: Buffer,
  userDefined: AddedTokenFinder,
): (text: string) => string {
  const map = mapBytes.length > 0 ? new CharacterMap(mapBytes) : undefined;
  const space = plan.escapeWhitespaces ? "▁" : " ";

  /** The text as the units that SentencePiece normalizes one at a time. */
  function* replaced(text: string): Generator<string> {
    const bytes = Buffer.from(text);
    for (let unit = 0, at = 0; unit < text.length; ) {
      const kept = userDefined.tokenAt(text, unit)?.content;
      const rule = kept === undefined ? map?.rulesAt(bytes, at).at(-1) : undefined;
      const source =
        kept ??
        (rule ? bytes.toString("utf8", at, at + rule.length) : String.fromCodePoint(text.codePointAt(unit) ?? 0));
      yield rule?.text ?? source;
      unit += source.length;
      at += source.length === 1 && source < "\x80" ? 1 : Buffer.byteLength(source);
    }
  }

  return (text) => {
    let result = "";
    let isBlank = true;
    let followsSpace = plan.removeExtraWhitespaces;
    for (let part of replaced(text)) {
      isBlank &&= plan.removeExtraWhitespaces && part === " ";
      while (followsSpace && part.startsWith(" ")) part = part.slice(1);
      if (part !== "") followsSpace = plan.removeExtraWhitespaces && part.endsWith(" ");
      result += part;
    }
    if (isBlank) return "";
    result = (plan.addDummyPrefix && !plan.whitespaceAsSuffix ? space : "") + result.replaceAll(" ", space);
    let end = result.length;
    while (plan.removeExtraWhitespaces && result[end - 1] === space) end--;
    return result.slice(0, end) + (plan.addDummyPrefix && plan.whitespaceAsSuffix ? space : "");
  };
}

function createMerger({ image, vocabulary }: EngineParts, userDefined: AddedTokenFinder): (text: string) => Cut[] {
  const scores = floatsOf(image, "scores");
  const types = bytesOf(image, "types");
  const typeOf = (id: number | undefined): string | undefined => (id === undefined ? id : pieceTypes[types[id]]);
  return (text) => {
    const cuts: Cut[] = [];
    // An unused piece may be a step towards another, but it is split again if it is left at the end.
    const unusedParts = new Map<string, string[]>();
    const append = (piece: string): void => {
      const id = vocabulary.id(piece);
      const halves = unusedParts.get(piece);
      if (halves) halves.forEach(append);
      else
        cuts.push({
          id: id === undefined || typeOf(id) === "unknown" ? -1 : id,
          end: (cuts.at(-1)?.end ?? 0) + piece.length,
        });
    };
    for (const { start, end, id } of userDefined.sections(text)) {
      const section = text.slice(start, end);
      mergeSymbols(id === undefined ? [...section] : [section], (left, right) => {
        const merged = left + right;
        const id = vocabulary.id(merged);
        if (typeOf(id) === "unused") unusedParts.set(merged, [left, right]);
        else if (typeOf(id) !== "normal") return undefined;
        return { rank: -scores[id ?? 0], merged };
      }).forEach(append);
    }
    return cuts;
  };
}
