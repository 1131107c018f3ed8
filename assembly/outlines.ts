// Measures a conversation's rendering from its outline and the turns that assembly/rows.ts has read.
// src/features/stats/outline-path.ts drives it.
//
// The contents' own lengths are known by then. Tokens merge across a content's ends but never across the space between
// two words, so only a short text is tokenized: the rendering, less the middle of each content.
import { bytesMayJoin } from "./joins";
import { atLeast } from "./memory";
import { Pattern, pattern } from "./tables";
import { encodeText, endsAt, startsAt, Want } from "./text";

export const TURN_SIZE: usize = 20;
const ODD_EDGES: u32 = 0xffffffff;
/** A shorter middle costs more to leave out than to tokenize. */
const SHORTEST_MIDDLE: usize = 32;

let scratch: usize = 0;

@inline function isEdge(byte: u32): bool {
  return byte == 32 || byte == 10;
}

/** Whether the character at `at` may be white space to Python or to JavaScript. */
function mayBeSpace(at: usize): bool {
  const first = <u32>load<u8>(at);
  if (first < 0x80) return first <= 32;
  const second = <u32>load<u8>(at, 1);
  if (first == 0xc2) return second == 0x85 || second == 0xa0;
  const code = ((first & 15) << 12) | ((second & 63) << 6) | (<u32>load<u8>(at, 2) & 63);
  if (first >> 4 != 14) return false;
  return code - 0x2000 <= 10 || code - 0x2028 < 8 || code == 0x1680 || code == 0x205f || code == 0x3000 || code == 0xfeff;
}

/** The spaces and line feeds at a text's start, then at its end: each a 1, and a bit for each that is 1 for a line feed. */
export function edgesOf(start: usize, end: usize): u32 {
  let before: u32 = 1;
  let after: u32 = 1;
  for (; start < end && before < 128 && isEdge(load<u8>(start)); start++) before = (before << 1) | <u32>(load<u8>(start) == 10);
  for (; start < end && after < 128 && isEdge(load<u8>(end - 1)); end--) after = (after << 1) | <u32>(load<u8>(end - 1) == 10);
  if (start == end) return ODD_EDGES;
  let last = end - 1;
  while (<u32>load<u8>(last) >> 6 == 2) last--;
  return mayBeSpace(start) || mayBeSpace(last) ? ODD_EDGES : (before << 8) | after;
}

function holds(start: usize, end: usize, needle: usize, length: usize): bool {
  const first = i8x16.splat(load<i8>(needle));
  const last = i8x16.splat(load<i8>(needle + length - 1));
  for (let at = start; at + length <= end; at += 16) {
    let found = i8x16.bitmask(v128.and(i8x16.eq(v128.load(at), first), i8x16.eq(v128.load(at + length - 1), last)));
    for (; found != 0; found &= found - 1) {
      const place = at + ctz(found);
      if (place + length <= end && memory.compare(place, needle, length) == 0) return true;
    }
  }
  return false;
}

/** Before the space between a visible ASCII character and a letter. */
@inline function isCut(at: usize): bool {
  if (load<u8>(at) != 32 || <u32>load<u8>(at - 1) - 33 >= 94 || (<u32>load<u8>(at, 1) | 32) - 97 >= 26) return false;
  return pattern != Pattern.SentencePiece || !bytesMayJoin(at);
}

/** It may write 15 bytes too many. `memory.copy` is slow on shared memory. */
@inline function append(to: usize, start: usize, end: usize): usize {
  for (let at = start; at < end; at += 16) v128.store(to + at - start, v128.load(at));
  return to + end - start;
}

function numUnits(start: usize, end: usize): u32 {
  let count: u32 = 0;
  for (let at = start; at < end; at += 16) {
    const bytes = v128.load(at);
    const within = (1 << <i32>min<usize>(end - at, 16)) - 1;
    count += popcnt(i8x16.bitmask(i8x16.gt_s(bytes, i8x16.splat(-65))) & within);
    count += popcnt(i8x16.bitmask(i8x16.ge_u(bytes, i8x16.splat(<i8>0xf0))) & within);
  }
  return count;
}

/** Where contents are tokenized apart from the text around them, nothing needs tokenizing again. */
function addUp(gaps: usize, turns: usize, numTurns: usize, numPlaces: usize, out: usize): i32 {
  let entry = gaps + numTurns * 12 + 8;
  let place: usize = 0;
  let sum = 0;
  for (let gap: usize = 0; gap <= numTurns; gap++) {
    for (; place < numPlaces && load<usize>(entry) == gap; place++, entry += 8)
      store<i32>(out + place * 4, load<i32>(entry, 4) + sum);
    if (gap < numTurns) sum += load<i32>(turns + load<usize>(gaps + gap * 12, 8) * TURN_SIZE, 4);
  }
  return sum;
}

/**
 * An outline is words: the numbers of turns, needles and places, its texts' size, and the number of their tokens if
 * contents are tokenized apart, in which case a place's offset is in those tokens; for each needle its start and
 * end; for each gap its text's start and end and its turn, and the last text; for each place its number of contents and
 * its offset. Places are the starts and ends of stretches, in turn.
 *
 * Gives the number of tokens, or -1 where the outline does not hold, and writes each place's token to `out`.
 */
export function measureOutlined(outline: usize, turns: usize, out: usize, mayCut: bool): i32 {
  // Its tokens do not spell the text, so they have no spans here.
  if (pattern == Pattern.Bert) return -1;
  const numTurns = load<usize>(outline);
  const numPlaces = load<usize>(outline, 8);
  const first = load<usize>(turns, 12);
  const last = load<usize>(turns + (numTurns - 1) * TURN_SIZE, 16);
  let entry = outline + 20;
  // The contents lie end to end. A needle across two of them only sends the row the plain way.
  for (let count = load<u32>(outline, 4); count > 0; count--, entry += 8)
    if (holds(first, last, load<usize>(entry), load<usize>(entry, 4) - load<usize>(entry))) return -1;

  if (load<u32>(outline, 16) != 0) return addUp(entry, turns, numTurns, numPlaces, out) + load<i32>(outline, 16);

  // For each number of contents: their units in the short text, and the tokens that were left out of them.
  scratch = atLeast(scratch, (numTurns + 2) * 8 + load<usize>(outline, 12) + last - first);
  const text = scratch + (numTurns + 2) * 8;
  let to = text;
  let units: u32 = 0;
  let numLeftOut: i32 = 0;
  store<u64>(scratch, 0);
  for (let gap: usize = 1; gap <= numTurns; gap++, entry += 12) {
    to = append(to, load<usize>(entry), load<usize>(entry, 4));
    const turn = turns + load<usize>(entry, 8) * TURN_SIZE;
    const edges = load<u32>(turn, 8);
    const wholeStart = load<usize>(turn, 12);
    const wholeEnd = load<usize>(turn, 16);
    const start = wholeStart + 31 - clz(edges >> 8);
    const end = wholeEnd - (31 - clz(edges & 255));
    const written = to;
    let head = start + 1;
    let tail = end - 2;
    let hasMiddle = mayCut && end - start > SHORTEST_MIDDLE;
    if (hasMiddle) {
      while (head + SHORTEST_MIDDLE < tail && !isCut(head)) head++;
      while (head + SHORTEST_MIDDLE < tail && !isCut(tail)) tail--;
      hasMiddle = head + SHORTEST_MIDDLE < tail;
    }
    if (hasMiddle) {
      // Counted with its edges, as the whole content was.
      const count = encodeText(to, append(append(to, wholeStart, head), tail, wholeEnd), Want.Count);
      if (count < 0) return -1;
      numLeftOut += load<i32>(turn, 4) - count;
      to = append(append(to, start, head), tail, end);
    } else to = append(to, start, end);
    units += numUnits(written, to);
    store<u32>(scratch + gap * 8, units);
    store<i32>(scratch + gap * 8, numLeftOut, 4);
  }
  to = append(to, load<usize>(entry), load<usize>(entry, 4));
  entry += 8;

  const count = encodeText(text, to, numPlaces == 0 ? Want.Count : Want.Spans);
  if (count <= 0) return -1;
  // Spans fall short where the vocabulary lacks a byte.
  if (numPlaces > 0 && load<u32>(endsAt + (count - 1) * 4) != numUnits(text, to)) return -1;
  let token = 0;
  for (let place: usize = 0; place < numPlaces; place++, entry += 8) {
    const before = scratch + load<usize>(entry) * 8;
    const offset = load<u32>(entry, 4) + load<u32>(before);
    // As `tokensOf`: a stretch has the tokens that overlap it, and one that two share goes to the first.
    if (place & 1) while (token < count && load<u32>(startsAt + token * 4) < offset) token++;
    else while (token < count && load<u32>(endsAt + token * 4) <= offset) token++;
    store<i32>(out + place * 4, token + load<i32>(before, 4));
  }
  return count + numLeftOut;
}
