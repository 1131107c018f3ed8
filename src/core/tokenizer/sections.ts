import { AddedTokenFinder } from "./added-tokens";
import { type Alignment, alignTokens, finishSpans, type SpanLists } from "./align";
import { type EngineParts, matchedTokens } from "./compiled";
import type { Engine } from "./tokenizer";

export interface SectionSteps extends Alignment {
  normalize(text: string): string;
  /** Appends the ids of normalized text that holds no added token. `isFirst` says that the whole text begins with it. */
  append(ids: number[], text: string, isFirst: boolean): void;
  /** Wraps what appends the ids of raw text between added tokens. */
  withCache?(append: SectionSteps["append"]): SectionSteps["append"];
}

/** Rust's outer loop: it cuts out added tokens, normalizes the rest, and cuts out the normalized added tokens. */
export function createSectionEngine({ description, tokenBytes }: EngineParts, steps: SectionSteps): Engine {
  const matched = matchedTokens(description);
  const inRawText = new AddedTokenFinder(matched.filter((token) => !token.normalized));
  const inNormalizedText = new AddedTokenFinder(
    matched.filter((token) => token.normalized).map((token) => ({ ...token, content: steps.normalize(token.content) })),
  );

  function appendNormalized(ids: number[], section: string, isFirst: boolean): void {
    const text = steps.normalize(section);
    for (const { start, end, id } of inNormalizedText.sections(text)) {
      if (id === undefined) steps.append(ids, text.slice(start, end), isFirst && start === 0);
      else ids.push(id);
    }
  }

  const appendSection = steps.withCache?.(appendNormalized) ?? appendNormalized;

  function run(raw: string, wanted?: SpanLists): { ids: number[]; spans?: SpanLists } {
    const text = raw.toWellFormed();
    const ids: number[] = [];
    let spans = wanted;
    for (const { start, end, id } of inRawText.sections(text)) {
      const first = ids.length;
      const section = text.slice(start, end);
      if (id === undefined) appendSection(ids, section, start === 0);
      else ids.push(id);
      if (!spans) continue;
      const local =
        id === undefined
          ? alignTokens(section, ids.slice(first).map(tokenBytes), steps)
          : { starts: [0], ends: [end - start] };
      for (const offset of local?.starts ?? []) spans.starts.push(start + offset);
      for (const offset of local?.ends ?? []) spans.ends.push(start + offset);
      if (!local) spans = undefined;
    }
    return { ids, spans };
  }

  return {
    count: (text) => run(text).ids.length,
    encode: (text) => new Uint32Array(run(text).ids),
    encodeWithSpans(text) {
      const { ids, spans } = run(text, { starts: [], ends: [] });
      return { ids: new Uint32Array(ids), spans: spans && finishSpans(spans) };
    },
  };
}
