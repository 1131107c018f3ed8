// Builds a trainer's sequence from pieces that are each tokenized alone.
import type { Encoded, EncodeOptions, TokenRange } from "../encode/encoder";
import type { Spans, Tokenizer } from "../tokenizer/tokenizer";

/** Text with its ids. It has spans if they were asked for and can be had. */
export interface Piece {
  text: string;
  ids: Uint32Array;
  spans?: Spans;
}

/** As `tokenizer.encode(text, add_special_tokens=False)`. */
export function textPiece(tokenizer: Tokenizer, text: string, { spans }: EncodeOptions): Piece {
  return spans ? { text, ...tokenizer.encodeWithSpans(text) } : { text, ids: tokenizer.encode(text) };
}

/** One token that is added by its id. */
export function tokenPiece(tokenizer: Tokenizer, id: number): Piece {
  const text = tokenizer.idToToken(id) ?? "";
  return { text, ids: Uint32Array.of(id), spans: { starts: Uint32Array.of(0), ends: Uint32Array.of(text.length) } };
}

/** As `tokenizer(text)`: with the tokens of the post-processor, such as BOS. */
export function framedPiece(tokenizer: Tokenizer, text: string, options: EncodeOptions): Piece {
  const parts = tokenizer.frames.single.map((part) =>
    "id" in part ? tokenPiece(tokenizer, part.id) : textPiece(tokenizer, text, options),
  );
  return joinPieces(parts);
}

export function joinPieces(pieces: Piece[]): Piece {
  if (pieces.length === 1) return pieces[0];
  const length = pieces.reduce((sum, { ids }) => sum + ids.length, 0);
  const ids = new Uint32Array(length);
  const hasSpans = pieces.every(({ spans }) => spans);
  const spans = hasSpans ? { starts: new Uint32Array(length), ends: new Uint32Array(length) } : undefined;
  let text = "";
  let start = 0;
  for (const piece of pieces) {
    ids.set(piece.ids, start);
    for (let index = 0; spans && piece.spans && index < piece.ids.length; index++) {
      spans.starts[start + index] = piece.spans.starts[index] + text.length;
      spans.ends[start + index] = piece.spans.ends[index] + text.length;
    }
    start += piece.ids.length;
    text += piece.text;
  }
  return { text, ids, spans };
}

/** The tokens `[start, end)` of a piece. */
export function slicePiece(tokenizer: Tokenizer, { text, ids, spans }: Piece, start: number, end = ids.length): Piece {
  const kept = ids.subarray(start, end);
  if (kept.length === ids.length) return { text, ids, spans };
  if (!spans || kept.length === 0) return { text: tokenizer.decode(kept), ids: kept, spans: spans && NO_SPANS };
  const [starts, ends] = [spans.starts.subarray(start, end), spans.ends.subarray(start, end)];
  const shifted = (offsets: Uint32Array): Uint32Array => offsets.map((offset) => offset - starts[0]);
  const rest = text.slice(starts[0], ends[ends.length - 1]);
  return { text: rest, ids: kept, spans: { starts: shifted(starts), ends: shifted(ends) } };
}

const NO_SPANS: Spans = { starts: new Uint32Array(), ends: new Uint32Array() };

/** A whole sequence, before the cut. `trained` is a mask, or the ranges that are under the loss. */
export function sequenceOf(
  { text, ids, spans }: Piece,
  trained: Uint8Array | TokenRange[],
  kept: TokenRange[],
): Encoded {
  const mask = trained instanceof Uint8Array ? trained : new Uint8Array(ids.length);
  if (Array.isArray(trained)) for (const { start, end } of trained) mask.fill(1, start, end);
  return { text, ids, spans, mask, maskSource: "trainer", mends: [], kept };
}

export function keepFirst(length: number, maxLength = Infinity): TokenRange[] {
  return [{ start: 0, end: Math.min(length, maxLength) }];
}

export function keepLast(length: number, maxLength = Infinity): TokenRange[] {
  return [{ start: Math.max(length - maxLength, 0), end: length }];
}

/** How many ids two lists share at their start. */
export function numShared(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let count = 0;
  while (count < a.length && a[count] === b[count]) count++;
  return count;
}
