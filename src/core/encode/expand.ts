// Puts each image's tokens in the place of its placeholder. An image can have many thousands, so the text is tokenized
// with one token for each run, and the runs are then filled in.
import { type Processor, textOf } from "../media/processor";
import type { Stretch } from "../templates/scope";
import { applyFrame } from "../tokenizer/frame";
import type { Spans, Tokenizer } from "../tokenizer/tokenizer";
import type { Answer } from "./answers";
import { trainedRanges } from "./cut";
import type { Encoded, EncodedImage, MeasuredImage } from "./encoder";
import { maskOf, tokensOf } from "./mask";
import { without } from "./trained-text";
import { framedSpans } from "./untemplated";

interface Run extends Stretch {
  count: number;
}

/** `at` is the placeholder's place in the text. Gives nothing where tokens cannot be aligned with the text. */
export function expandImages(
  plain: Encoded,
  images: (MeasuredImage & { at: number })[],
  { tokenizer, processor, wantsSpans }: { tokenizer: Tokenizer; processor: Processor; wantsSpans: boolean },
): Encoded | undefined {
  if (!plain.spans) return undefined;
  const { placeholder, markers: [opener, closer] = ["", ""] } = processor;
  let [short, text, reached] = ["", "", 0];
  const runs: Run[] = [];
  /** For each image: all of its expansion, the part from its first marker to its last, and how far later text has moved. */
  const places = images.map(({ at, pieces }) => {
    const before = plain.text.slice(reached, at);
    reached = at + placeholder.length;
    short += before;
    text += before + textOf(pieces);
    const start = short.length - (before.endsWith(opener) ? opener.length : 0);
    for (const piece of pieces) {
      if (typeof piece !== "string")
        runs.push({ start: short.length, end: short.length + piece.token.length, count: piece.count });
      short += typeof piece === "string" ? piece : piece.token;
    }
    const end = short.length + (plain.text.startsWith(closer, reached) ? closer.length : 0);
    const [head, tail] = [pieces[0], pieces.at(-1)].map((piece) => (typeof piece === "string" ? piece : ""));
    const marked = {
      start: start + head.length - head.trimStart().length,
      end: end - tail.length + tail.trimEnd().length,
    };
    return { at, whole: { start, end }, marked, shift: short.length - reached };
  });
  short += plain.text.slice(reached);
  text += plain.text.slice(reached);
  const { ids: shortIds, spans } = tokenizer.encodeWithSpans(short);
  if (!spans) return undefined;

  const runTokens = runs.map((run) => (tokensOf([run], spans)[0]?.end ?? 0) - 1);
  const counts = new Uint32Array(shortIds.length).fill(1);
  for (const [index, token] of runTokens.entries()) counts[token] = runs[index].count;
  // The post-processor's tokens have no text, and stay around the whole.
  const { numBefore, numAfter } = framedIn(plain);
  const firsts = new Uint32Array(shortIds.length + 1);
  firsts[0] = numBefore;
  for (let token = 0; token < counts.length; token++) firsts[token + 1] = firsts[token] + counts[token];
  const ids = new Uint32Array(firsts[counts.length] + numAfter);
  for (let token = 0; token < counts.length; token++) {
    if (counts[token] === 1) ids[firsts[token]] = shortIds[token];
    else ids.fill(shortIds[token], firsts[token], firsts[token + 1]);
  }
  const keepFrame = <List extends Uint32Array | Uint8Array>(list: List, old: List): List => {
    list.set(old.subarray(0, numBefore));
    list.set(old.subarray(old.length - numAfter), list.length - numAfter);
    return list;
  };
  const tokensIn = (stretches: Answer[]): Answer[] =>
    tokensOf(stretches, spans).map((range) => ({ ...range, start: firsts[range.start], end: firsts[range.end] }));

  const encoded: Encoded = { ...plain, text, ids: keepFrame(ids, plain.ids), spans: undefined };
  encoded.images = images.map(({ size, scaled, location, place }, index): EncodedImage => {
    const [[whole], [{ start, end }]] = [tokensIn([places[index].whole]), tokensIn([places[index].marked])];
    return { start, end, numTokens: whole.end - whole.start, size, scaled, location, place };
  });
  if (wantsSpans) encoded.spans = expandedSpans(spans, runs, runTokens, firsts, ids.length, text.length);
  if (!plain.mask) return encoded;
  const { starts, ends } = plain.spans;
  const moved = (offset: number): number => offset + (places.findLast(({ at }) => at < offset)?.shift ?? 0);
  const trained = (plain.trainedTurns ?? trainedRanges(plain.mask)).map((range) => ({
    ...range,
    start: moved(starts[range.start]),
    end: moved(ends[range.end - 1]),
  }));
  const tokens = tokensIn(
    without(
      trained,
      places.map(({ marked }) => marked),
    ),
  );
  encoded.mask = keepFrame(maskOf(ids.length, tokens), plain.mask);
  if (plain.trainedTurns) encoded.trainedTurns = tokens;
  return encoded;
}

function framedIn({ spans, text }: Encoded): { numBefore: number; numAfter: number } {
  const { starts, ends } = spans as Spans;
  return {
    numBefore: Math.max(
      ends.findIndex((end) => end > 0),
      0,
    ),
    numAfter: starts.length - 1 - starts.findLastIndex((start) => start < text.length),
  };
}

function expandedSpans(
  short: Spans,
  runs: Run[],
  runTokens: number[],
  firsts: Uint32Array,
  length: number,
  textLength: number,
): Spans {
  const [starts, ends] = [0, 1].map(() => new Uint32Array(length).fill(textLength, firsts[0]));
  for (let token = 0, next = 0, shift = 0; token < short.starts.length; token++) {
    const run = token === runTokens[next] ? runs[next++] : undefined;
    const step = run ? run.end - run.start : 0;
    for (let copy = 0; copy < (run?.count ?? 1); copy++) {
      starts[firsts[token] + copy] = short.starts[token] + shift + copy * step;
      ends[firsts[token] + copy] = short.ends[token] + shift + copy * step;
    }
    shift += step * ((run?.count ?? 1) - 1);
  }
  return { starts, ends };
}

/** A processor, unlike a tokenizer, lets the post-processor add its tokens to a chat that does not open with BOS. */
export function isFramed(text: string, { frames, config }: Tokenizer): boolean {
  const bos = config.specialTokens.bos_token;
  return frames.single.length > 1 && (bos === undefined || !text.startsWith(bos));
}

export function framedAsByProcessor(encoded: Encoded, tokenizer: Tokenizer, trainsAll: boolean): Encoded {
  if (!isFramed(encoded.text, tokenizer)) return encoded;
  const { frames } = tokenizer;
  const numBefore = frames.single.findIndex((part) => "sequence" in part);
  const { ids } = applyFrame(frames.single, encoded.ids);
  const mask = encoded.mask && new Uint8Array(ids.length).fill(Number(trainsAll));
  mask?.set(encoded.mask ?? [], numBefore);
  return {
    ...encoded,
    ids,
    mask,
    spans: encoded.spans && framedSpans(encoded.spans, numBefore, ids.length, encoded.text.length),
    trainedTurns: encoded.trainedTurns?.map((turn) => ({
      ...turn,
      start: turn.start + numBefore,
      end: turn.end + numBefore,
    })),
  };
}
