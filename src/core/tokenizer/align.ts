import type { Spans } from "./tokenizer";
import { normalizeAsRust, normalizeTraced } from "./unicode/normalize";

/** Spans that are still growing. */
export interface SpanLists {
  starts: number[];
  ends: number[];
}

const space = 0x20;

/**
 * Finds tokens in the text that they were made from, after the Unicode normalization `form` if there was one. It
 * allows for a space that the tokenizer put before a word and for white space that it dropped, and for nothing else.
 */
export function alignTokens(text: string, tokens: Uint8Array[], form?: string): SpanLists | undefined {
  if (form === undefined || normalizeAsRust(text, form) === text) return alignBytes(text, tokens);
  const traced = normalizeTraced(text, form);
  const spans = traced && alignBytes(traced.text, tokens);
  return (
    spans && {
      starts: spans.starts.map((start) => traced.starts[start] ?? text.length),
      ends: spans.ends.map((end) => traced.ends[end - 1] ?? 0),
    }
  );
}

function alignBytes(text: string, tokens: Uint8Array[]): SpanLists | undefined {
  // A `▁` in the text may have become the token of a space, and both are one UTF-16 unit.
  return (
    alignExactly(text, tokens) ?? (text.includes("▁") ? alignExactly(text.replaceAll("▁", " "), tokens) : undefined)
  );
}

function alignExactly(original: string, tokens: Uint8Array[]): SpanLists | undefined {
  const bytes = Buffer.from(original);
  const spans: SpanLists = { starts: [], ends: [] };
  let at = 0;
  let unit = 0;
  let characterStart = 0;
  const advance = (length: number): void => {
    for (const end = at + length; at < end; at++) {
      if ((bytes[at] & 0xc0) === 0x80) continue;
      characterStart = unit;
      unit += bytes[at] >= 0xf0 ? 2 : 1;
    }
  };
  const matches = (token: Uint8Array): boolean => token.every((byte, index) => bytes[at + index] === byte);
  const atSpace = (): boolean => (bytes[at] & 0xc0) !== 0x80 && /\s/.test(original[unit] ?? "");
  for (let token of tokens) {
    while (!matches(token)) {
      if (token[0] === space && matches(token.subarray(1))) token = token.subarray(1);
      else if (atSpace()) advance(Buffer.byteLength(original[unit]));
      else return undefined;
    }
    spans.starts.push((bytes[at] & 0xc0) === 0x80 ? characterStart : unit);
    advance(token.length);
    spans.ends.push(unit);
  }
  return spans;
}

export function finishSpans({ starts, ends }: SpanLists): Spans {
  return { starts: Uint32Array.from(starts), ends: Uint32Array.from(ends) };
}
