// Cuts text into chunks, 64 bytes at a time, at places where the split pattern has a boundary and where the left
// side splits alone as it does in its place. Most chunks are one word. A boundary that is missed here costs time and
// nothing else, since a chunk that is not in the cache goes through the real splitter.
import { bytesMayJoin } from "./joins";
import { Pattern, pattern } from "./tables";

/** True in the lanes whose byte is from `low` to `high`. */
@inline function within(bytes: v128, low: i32, high: i32): v128 {
  return i8x16.lt_s(i8x16.add(bytes, i8x16.splat(<i8>(128 - low))), i8x16.splat(<i8>(high - low - 127)));
}

@inline function letters(bytes: v128): v128 {
  return within(v128.or(bytes, i8x16.splat(32)), 97, 122);
}

@inline function equal(bytes: v128, byte: i8): v128 {
  return i8x16.eq(bytes, i8x16.splat(byte));
}

/** The visible ASCII characters that are no part of BLOOM's words: `(`, `)`, `,`, `.`, `!`, `?` and `|`. */
@inline function endsWords(bytes: v128): v128 {
  const paired = v128.or(within(bytes, 40, 41), equal(v128.or(bytes, i8x16.splat(2)), 46));
  return v128.or(v128.or(paired, equal(bytes, 33)), v128.or(equal(bytes, 63), equal(bytes, 124)));
}

/** Printable ASCII other than the space. */
@inline function visible(bytes: v128): v128 {
  return i8x16.gt_s(bytes, i8x16.splat(32));
}

@inline function bits(a: v128, b: v128, c: v128, d: v128): u64 {
  const low = <u32>i8x16.bitmask(a) | ((<u32>i8x16.bitmask(b)) << 16);
  return <u64>low | ((<u64>(<u32>i8x16.bitmask(c) | ((<u32>i8x16.bitmask(d)) << 16))) << 32);
}

/** A block's first two bytes and its last are context for the others. */
const STEP: usize = 61;

/** Writes at `list` the cuts from `from` up to `to`, which lie at least two bytes inside the text, and gives its end. */
export function findCuts(from: usize, to: usize, list: usize): usize {
  const first = list;
  const isSentencePiece = pattern == Pattern.SentencePiece;
  // GPT-2 splits `\n\n` in two before a word, but not at the end of a text.
  const cutsAfterNewline: u64 = pattern == Pattern.Gpt2 || pattern == Pattern.DigitsThenGpt2 ? 0 : -1;
  for (let block = from - 2; block + 2 < to; block += STEP) {
    const a = v128.load(block);
    const b = v128.load(block, 16);
    const c = v128.load(block, 32);
    const d = v128.load(block, 48);
    const ascii = ~bits(a, b, c, d);
    const letter = bits(letters(a), letters(b), letters(c), letters(d));
    const space = bits(equal(a, 32), equal(b, 32), equal(c, 32), equal(d, 32));
    const newline = bits(equal(a, 10), equal(b, 10), equal(c, 10), equal(d, 10));
    let cuts: u64;
    if (isSentencePiece) {
      // These are only likely; the vocabulary decides below.
      cuts = (~(space << 1) & (space | (ascii & (letter ^ (letter << 1))))) | (newline << 1);
    } else if (pattern == Pattern.Bloom) {
      // It keeps most punctuation in its words.
      const ends = space | newline | bits(endsWords(a), endsWords(b), endsWords(c), endsWords(d));
      const word = bits(visible(a), visible(b), visible(c), visible(d)) & ~ends;
      cuts = (space & (word >> 1)) | ((word << 1) & ends) | (word & ((ends & ~space) << 1));
    } else {
      const digit = bits(within(a, 48, 57), within(b, 48, 57), within(c, 48, 57), within(d, 48, 57));
      const ink = bits(visible(a), visible(b), visible(c), visible(d));
      const apostrophe = bits(equal(a, 39), equal(b, 39), equal(c, 39), equal(d, 39));
      const punctuation = ink & ~letter & ~digit & ~bits(equal(a, 127), equal(b, 127), equal(c, 127), equal(d, 127));
      if (pattern == Pattern.Bert) cuts = ((space | newline | punctuation) & ~(space << 1)) | (punctuation << 1);
      else if (pattern == Pattern.Falcon) {
        // A space before punctuation stays with the spaces before it.
        const word = letter | digit;
        cuts = (space & ((word >> 1) | (ink << 1))) | (ascii & (word << 1) & ~word) | (word & (punctuation << 1)) | (newline & (ink << 1));
      } else cuts =
        (space & ((ink << 1) | ((ink & ~digit) >> 1))) |
        (ascii & (((letter << 1) & ~letter & ~apostrophe) | ((digit << 1) & ~digit))) |
        (letter & (((newline << 1) & cutsAfterNewline) | ((punctuation << 1) & (space << 2))));
    }
    cuts &= (((<u64>1) << min<u64>(to - block, 63)) - 1) & ~3;
    // Writing past the last cut is cheaper than a loop whose length cannot be predicted.
    const end = list + ((<usize>popcnt(cuts)) << 2);
    cuts = writeEight(list, block, cuts);
    cuts = writeEight(list + 32, block, cuts);
    for (list += 64; cuts != 0; list += 32) cuts = writeEight(list, block, cuts);
    list = end;
  }
  if (!isSentencePiece) return list;
  let kept = first;
  for (let entry = first; entry < list; entry += 4) {
    const cut = load<usize>(entry);
    store<usize>(kept, cut);
    kept += (<usize>!bytesMayJoin(cut)) << 2;
  }
  return kept;
}

@inline function writeOne(entry: usize, block: usize, cuts: u64): u64 {
  store<usize>(entry, block + <usize>ctz(cuts));
  return cuts & (cuts - 1);
}

@inline function writeEight(list: usize, block: usize, cuts: u64): u64 {
  cuts = writeOne(list + 4, block, writeOne(list, block, cuts));
  cuts = writeOne(list + 12, block, writeOne(list + 8, block, cuts));
  cuts = writeOne(list + 20, block, writeOne(list + 16, block, cuts));
  return writeOne(list + 28, block, writeOne(list + 24, block, cuts));
}
