import type { Spans } from "./tokenizer";
import { normalizeAsRust, normalizeTraced } from "./unicode/normalize";

/** Spans that are still growing. */
export interface SpanLists {
  starts: number[];
  ends: number[];
}

const space = 0x20;

/** How a tokenizer changes text before it cuts it. */
export interface Alignment {
  /** Its Unicode normalization. */
  form?: string;
  /** Whether it drops this byte for want of a token. */
  isDropped?(byte: number): boolean;
}

/**
 * Finds tokens in the text that they were made from. Beside `alignment` it allows for a space that the tokenizer put
 * before a word and for white space that it dropped, and for nothing else.
 */
export function alignTokens(text: string, tokens: Uint8Array[], alignment: Alignment = {}): SpanLists | undefined {
  const { form, isDropped = () => false } = alignment;
  if (form === undefined || normalizeAsRust(text, form) === text) return alignBytes(text, tokens, isDropped);
  const traced = normalizeTraced(text, form);
  const spans = traced && alignBytes(traced.text, tokens, isDropped);
  return (
    spans && {
      starts: spans.starts.map((start) => traced.starts[start] ?? text.length),
      ends: spans.ends.map((end) => traced.ends[end - 1] ?? 0),
    }
  );
}

function alignBytes(text: string, tokens: Uint8Array[], isDropped: (byte: number) => boolean): SpanLists | undefined {
  // A `▁` in the text may have become the token of a space, and both are one UTF-16 unit.
  const spans = alignExactly(text, tokens, isDropped);
  return spans ?? (text.includes("▁") ? alignExactly(text.replaceAll("▁", " "), tokens, isDropped) : undefined);
}

function alignExactly(text: string, tokens: Uint8Array[], isDropped: (byte: number) => boolean): SpanLists | undefined {
  // The text's bytes, and for each the start and the end of its character.
  const bytes: number[] = [];
  const starts: number[] = [];
  const ends: number[] = [];
  let start = 0;
  let end = 0;
  for (const byte of Buffer.from(text)) {
    if (byte >> 6 !== 2) [start, end] = [end, end + (byte >= 0xf0 ? 2 : 1)];
    if (isDropped(byte)) continue;
    bytes.push(byte);
    starts.push(start);
    ends.push(end);
  }
  const spans: SpanLists = { starts: [], ends: [] };
  let at = 0;
  const matches = (token: Uint8Array): boolean => token.every((byte, index) => bytes[at + index] === byte);
  for (let token of tokens) {
    while (!matches(token)) {
      if (token[0] === space && matches(token.subarray(1))) token = token.subarray(1);
      else if (/\p{White_Space}/u.test(text[starts[at]] ?? "")) at++;
      else return undefined;
    }
    const first = starts[at] ?? text.length;
    at += token.length;
    spans.starts.push(first);
    spans.ends.push(token.length > 0 ? ends[at - 1] : first);
  }
  return spans;
}

export function finishSpans({ starts, ends }: SpanLists): Spans {
  return { starts: Uint32Array.from(starts), ends: Uint32Array.from(ends) };
}
