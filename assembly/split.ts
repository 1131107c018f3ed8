// The split patterns of src/core/tokenizer/patterns.ts, by hand over UTF-8. Those expressions are the obvious twins.
import { codePointAt, LETTER, LOWER, NUMBER, NUMERIC, read, SPACE, SYMBOL, UPPER } from "./characters";
import { Pattern, pattern, Rule, rules } from "./tables";
import { bertWordEnd } from "./word-pieces";

const NOT_PUNCTUATION = LETTER | NUMBER | SPACE;

@inline function skipWith(at: usize, end: usize, mask: u32): usize {
  while (at < end) {
    const character = read(at);
    if (!(character & mask)) break;
    at += character >> 8;
  }
  return at;
}

/** Past the characters from U+5000 to U+9FFF, which are most of Chinese and all letters without case, five at a time. */
function skipHan(at: usize, end: usize): usize {
  for (; at < end; at += 15) {
    const others = i8x16.bitmask(i8x16.gt_u(i8x16.sub(v128.load(at), i8x16.splat(<i8>0xe5)), i8x16.splat(4))) & 0x1249;
    if (others != 0) return min(at + ctz(others), end);
  }
  return end;
}

@inline function skipLetters(at: usize, end: usize): usize {
  while (at < end) {
    const character = read(at);
    if (!(character & LETTER)) break;
    at = character >> 8 == 3 ? skipHan(at + 3, end) : at + (character >> 8);
  }
  return at;
}

@inline function skipWithout(at: usize, end: usize, mask: u32): usize {
  while (at < end) {
    const character = read(at);
    if (character & mask) break;
    at += character >> 8;
  }
  return at;
}

@inline function isNewline(byte: u32): bool {
  return byte == 10 || byte == 13;
}

@inline function isAsciiLetter(byte: u32): bool {
  return (byte | 32) - 97 < 26;
}

function skipNewlines(at: usize, end: usize, alsoSlashes: bool): usize {
  while (at < end && (isNewline(load<u8>(at)) || (alsoSlashes && load<u8>(at) == 47))) at++;
  return at;
}

function skipNumbers(at: usize, end: usize, most: i32): usize {
  for (; most > 0 && at < end; most--) {
    const character = read(at);
    if (!(character & NUMBER)) break;
    at += character >> 8;
  }
  return at;
}

/** Past `'s`, `'t`, `'re`, `'ve`, `'m`, `'ll` or `'d`; `at` if none is there. */
function skipContraction(at: usize, end: usize, anyCase: bool): usize {
  if (at + 1 >= end || load<u8>(at) != 39) return at;
  const fold: u32 = anyCase ? 32 : 0;
  const a = <u32>load<u8>(at, 1) | fold;
  if (a == 115 || a == 116 || a == 109 || a == 100) return at + 2;
  if (at + 2 >= end) return at;
  const b = <u32>load<u8>(at, 2) | fold;
  const isLongS = anyCase && load<u16>(at, 1) == 0xbfc5 && !(rules & Rule.NoLongS);
  return isLongS || ((a == 114 || a == 118) && b == 101) || (a == 108 && b == 108) ? at + 3 : at;
}

/** `\s*[\r\n]+|\s+(?!\S)|\s+`, the first part only where `stopsAtNewline`. */
function skipWhitespace(start: usize, end: usize, stopsAtNewline: bool): usize {
  let at = start;
  let last = start;
  let pastNewline: usize = 0;
  while (at < end) {
    const character = read(at);
    if (!(character & SPACE)) break;
    if (isNewline(load<u8>(at))) pastNewline = at + 1;
    last = at;
    at += character >> 8;
  }
  if (stopsAtNewline && pastNewline != 0) return pastNewline;
  return at < end && last > start ? last : at;
}

function gpt2(start: usize, end: usize): usize {
  const contraction = skipContraction(start, end, false);
  if (contraction != start) return contraction;
  const at = start + <usize>(load<u8>(start) == 32 && start + 1 < end);
  const kind = read(at) & NOT_PUNCTUATION;
  if (kind == SPACE) return skipWhitespace(start, end, false);
  return kind == 0 ? skipWithout(at, end, NOT_PUNCTUATION) : skipWith(at, end, kind);
}

/** What Llama 3, Qwen and o200k try after words: numbers, punctuation and white space. */
function otherThanWord(start: usize, end: usize, first: u32): usize {
  if (first & NUMBER) return skipNumbers(start, end, rules & Rule.SingleDigits ? 1 : 3);
  const at = start + <usize>(load<u8>(start) == 32);
  const past = skipWithout(at, end, NOT_PUNCTUATION);
  if (past == at) return skipWhitespace(start, end, true);
  return rules & Rule.NoTrailingNewlines ? past : skipNewlines(past, end, pattern == Pattern.O200k);
}

function llama3(start: usize, end: usize): usize {
  const byte = <u32>load<u8>(start);
  if (byte == 39) {
    const contraction = skipContraction(start, end, true);
    if (contraction != start) return contraction;
  }
  const first = read(start);
  if (!(first & NUMBER) && !isNewline(byte)) {
    const second = start + (first >> 8);
    const past = skipLetters(second, end);
    if (past > second || first & LETTER) return past;
  }
  return otherThanWord(start, end, first);
}

/** Where the last call of `upperThenLower` left the run of `UPPER`. */
let pastUpper: usize = 0;

/** `UPPER* LOWER+`, which gives back from the first run to end on a character of both sets; 0 for no match. */
function upperThenLower(at: usize, end: usize): usize {
  let pastBoth: usize = 0;
  while (at < end) {
    const character = read(at);
    if (!(character & UPPER)) break;
    at += character >> 8;
    if (character & LOWER) pastBoth = at;
  }
  pastUpper = at;
  const past = skipWith(at, end, LOWER);
  return past > at ? past : pastBoth;
}

function o200k(start: usize, end: usize): usize {
  const first = read(start);
  const mayLead = !(first & (LETTER | NUMBER)) && !isNewline(load<u8>(start));
  const word = mayLead ? start + (first >> 8) : start;
  let past = upperThenLower(word, end);
  // A mark may lead a word, and is also a word by itself.
  if (past == 0 && mayLead && first & LOWER) past = word;
  if (past == 0 && pastUpper > word) past = pastUpper;
  if (past == 0) return otherThanWord(start, end, first);
  return rules & Rule.NoContractions ? past : skipContraction(past, end, true);
}

/** DeepSeek's last pattern, which unlike the others leaves gaps; `start` for no match. */
function deepSeekMatch(start: usize, end: usize): usize {
  const first = read(start);
  const second = start + (first >> 8);
  if (first & SYMBOL && second == start + 1) {
    let past = second;
    while (past < end && isAsciiLetter(load<u8>(past))) past++;
    if (past > second) return past;
  }
  if (!(first & SYMBOL) && !isNewline(load<u8>(start))) {
    const past = skipWith(second, end, UPPER | LOWER);
    if (past > second || first & (UPPER | LOWER)) return past;
  }
  const at = start + <usize>(load<u8>(start) == 32);
  const past = skipWith(at, end, SYMBOL);
  return past > at ? skipNewlines(past, end, false) : skipWhitespace(start, end, true);
}

function deepSeek(start: usize, end: usize): usize {
  let at = deepSeekMatch(start, end);
  if (at != start) return at;
  do at += read(at) >> 8;
  while (at < end && deepSeekMatch(at, end) == at);
  return at;
}

@inline function isThreeDigits(at: usize, end: usize): bool {
  return at + 3 <= end && <u32>load<u8>(at) - 48 < 10 && <u32>load<u8>(at, 1) - 48 < 10 && <u32>load<u8>(at, 2) - 48 < 10;
}

/** GPT-2's pattern between runs of `SYMBOL`, with each three ASCII digits of a number cut out. */
function falcon(start: usize, end: usize): usize {
  if (read(start) & SYMBOL) return end;
  let at = start + <usize>(load<u8>(start) == 32 && start + 1 < end);
  if (!(read(at) & NUMBER)) return gpt2(start, end);
  if (at > start && rules & Rule.NoSpaceBeforeNumbers) return at;
  if (isThreeDigits(start, end)) return start + 3;
  while (at < end && read(at) & NUMBER && !isThreeDigits(at, end)) at += read(at) >> 8;
  return at;
}

@inline function startsBloomWord(at: usize, end: usize): bool {
  return !(read(at + <usize>(load<u8>(at) == 32 && at + 1 < end)) & (SYMBOL | SPACE));
}

/** A word runs up to white space or a `SYMBOL`, and all that lies between two words is one piece. */
function bloom(start: usize, end: usize): usize {
  const digits: u32 = rules & Rule.SingleDigits ? NUMERIC : 0;
  let at = start + (read(start) >> 8);
  if (read(start) & digits) return at;
  if (startsBloomWord(start, end)) return skipWithout(at, end, SYMBOL | SPACE | digits);
  while (at < end && !startsBloomWord(at, end)) at += read(at) >> 8;
  return at;
}

@inline function isKanaOrHan(at: usize): bool {
  const code = codePointAt(at);
  return code - 0x4e00 <= 0x9fa5 - 0x4e00 || code - 0x3040 <= 0x30ff - 0x3040;
}

/** Some tokenizers cut out digits, punctuation or Chinese first. This is the end of the stretch that the main pattern then sees. */
export function stretchEnd(at: usize, end: usize): usize {
  if (pattern == Pattern.DigitsThenGpt2) {
    const first = read(at);
    return first & NUMERIC ? at + (first >> 8) : skipWithout(at, end, NUMERIC);
  }
  if (pattern == Pattern.Falcon) return read(at) & SYMBOL ? skipWith(at, end, SYMBOL) : skipWithout(at, end, SYMBOL);
  if (pattern != Pattern.DeepSeek) return end;
  if (read(at) & NUMBER) return skipNumbers(at, end, 3);
  const isChinese = isKanaOrHan(at);
  while (at < end) {
    const character = read(at);
    if (character & NUMBER || isKanaOrHan(at) != isChinese) break;
    at += character >> 8;
  }
  return at;
}

@inline export function pieceEnd(start: usize, end: usize): usize {
  if (pattern == Pattern.Llama3) return llama3(start, end);
  if (pattern == Pattern.O200k) return o200k(start, end);
  if (pattern == Pattern.SentencePiece) return end;
  if (pattern == Pattern.Bert) return bertWordEnd(start, end);
  if (pattern == Pattern.Falcon) return falcon(start, end);
  if (pattern == Pattern.Bloom) return bloom(start, end);
  return pattern == Pattern.DeepSeek ? deepSeek(start, end) : gpt2(start, end);
}
