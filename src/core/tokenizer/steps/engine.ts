import { AddedTokenFinder } from "../added-tokens";
import { alignTokens, finishSpans, type SpanLists } from "../align";
import type { EngineParts, StepsPlan } from "../compiled";
import { createWordModel } from "../models/word-models";
import type { Engine } from "../tokenizer";
import { createNormalizer, unicodeForms } from "./normalizers";
import { createPreTokenizer } from "./pre-tokenizers";

const maxRememberedWords = 200_000;
const maxRememberedLength = 64;

/** Runs the steps of a `tokenizer.json` one after another, and remembers the ids of words. */
export function createStepsEngine(plan: StepsPlan, parts: EngineParts): Engine {
  const { description, image, vocabulary, tokenBytes } = parts;
  const normalize = createNormalizer(plan.normalizers);
  const preTokenize = createPreTokenizer(plan.preTokenizers);
  const model = createWordModel(plan.model, image, (token) => vocabulary.id(token), description.unknownId);
  const inRawText = new AddedTokenFinder(description.addedTokens.filter((token) => !token.normalized));
  const inNormalizedText = new AddedTokenFinder(
    description.addedTokens
      .filter((token) => token.normalized)
      .map((token) => ({ ...token, content: normalize(token.content) })),
  );
  const form = plan.normalizers.find(({ type }) => unicodeForms.includes(type))?.type;
  const remembered = new Map<string, number[]>();

  function idsOfWord(word: string): number[] {
    let ids = remembered.get(word);
    if (!ids) {
      ids = model(word);
      if (remembered.size === maxRememberedWords) remembered.clear();
      // A slice would keep its whole text alive, so the key is a copy.
      if (word.length <= maxRememberedLength) remembered.set(Buffer.from(word).toString(), ids);
    }
    return ids;
  }

  function appendIds(ids: number[], section: string, isFirst: boolean): void {
    const text = normalize(section);
    for (const { start, end, id } of inNormalizedText.sections(text)) {
      if (id !== undefined) ids.push(id);
      else {
        for (const word of preTokenize(text.slice(start, end), isFirst && start === 0)) {
          for (const part of idsOfWord(word)) ids.push(part);
        }
      }
    }
  }

  function run(raw: string, wanted?: SpanLists): { ids: number[]; spans?: SpanLists } {
    const text = raw.toWellFormed();
    const ids: number[] = [];
    let spans = wanted;
    for (const { start, end, id } of inRawText.sections(text)) {
      const first = ids.length;
      const section = text.slice(start, end);
      if (id === undefined) appendIds(ids, section, start === 0);
      else ids.push(id);
      if (!spans) continue;
      const local =
        id === undefined
          ? alignTokens(section, ids.slice(first).map(tokenBytes), form)
          : { starts: [0], ends: [end - start] };
      for (const offset of local?.starts ?? []) spans.starts.push(start + offset);
      for (const offset of local?.ends ?? []) spans.ends.push(start + offset);
      if (!local) spans = undefined;
    }
    return { ids, spans };
  }

  return {
    count: (text) => run(text).ids.length,
    encode: (text) => Uint32Array.from(run(text).ids),
    encodeWithSpans(text) {
      const { ids, spans } = run(text, { starts: [], ends: [] });
      return { ids: Uint32Array.from(ids), spans: spans && finishSpans(spans) };
    },
  };
}
