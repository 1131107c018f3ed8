// Strict JSON over bytes that are valid UTF-8 and end in a line feed, which stops every scan. Each function gives the
// place after what it read, or 0 for anything that is invalid or unusual: the general reader then has the last word.

const MAX_DEPTH = 32;

/** Where the last string that `readString` unescaped ends. */
export let stringEnd: usize = 0;
export let stringIsAscii: bool = true;

@inline export function skipBlanks(at: usize): usize {
  while (load<u8>(at) == 32 || load<u8>(at) == 9) at++;
  return at;
}

/** A quote, a backslash or a control character. */
@inline export function specialBytes(bytes: v128): i32 {
  const isControlOrQuote = i8x16.eq(i8x16.min_u(v128.xor(bytes, i8x16.splat(2)), i8x16.splat(32)), v128.xor(bytes, i8x16.splat(2)));
  return i8x16.bitmask(v128.or(isControlOrQuote, i8x16.eq(bytes, i8x16.splat(92))));
}

/** Negative if these are not four hexadecimal digits. */
function readHex(at: usize): i32 {
  let code = 0;
  for (const end = at + 4; at < end; at++) {
    const byte = <u32>load<u8>(at);
    if (byte - 48 < 10) code = (code << 4) | (byte - 48);
    else if ((byte | 32) - 97 < 6) code = (code << 4) | ((byte | 32) - 87);
    else return -1;
  }
  return code;
}

function writeCodePoint(to: usize, code: u32): usize {
  if (code < 0x80) {
    store<u8>(to, code);
    return to + 1;
  }
  const more: u32 = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  store<u8>(to, (0xff80 >> more) | (code >> (6 * more)));
  for (let index: u32 = 1; index <= more; index++) store<u8>(to + index, 0x80 | ((code >> (6 * (more - index))) & 63));
  return to + more + 1;
}

@inline function unescaped(letter: u32): u32 {
  if (letter == 110) return 10;
  if (letter == 34 || letter == 92 || letter == 47) return letter;
  return letter == 116 ? 9 : letter == 114 ? 13 : letter == 98 ? 8 : letter == 102 ? 12 : 0;
}

/** Writes the string whose quote is at `at` to `to`. Half a surrogate pair counts as unusual. */
export function readString(at: usize, to: usize): usize {
  if (load<u8>(at++) != 34) return 0;
  let seen = i8x16.splat(0);
  while (true) {
    const low = v128.load(at);
    const high = v128.load(at, 16);
    v128.store(to, low);
    v128.store(to, high, 16);
    seen = v128.or(seen, v128.or(low, high));
    const special = specialBytes(low) | (specialBytes(high) << 16);
    if (special == 0) {
      at += 32;
      to += 32;
      continue;
    }
    at += ctz(special);
    to += ctz(special);
    if (load<u8>(at) != 92) break;
    const byte = unescaped(load<u8>(at, 1));
    if (byte != 0) {
      store<u8>(to++, byte);
      at += 2;
      continue;
    }
    let code = load<u8>(at, 1) == 117 ? readHex(at + 2) : -1;
    at += 6;
    if (code >> 10 == 0xd800 >> 10 && load<u16>(at) == 0x755c) {
      const second = readHex(at + 2);
      code = second >> 10 == 0xdc00 >> 10 ? 0x10000 + ((code & 0x3ff) << 10) + (second & 0x3ff) : -1;
      at += 6;
    }
    if (code < 0 || code >> 11 == 0xd800 >> 11) return 0;
    seen = i8x16.splat(-1);
    to = writeCodePoint(to, code);
  }
  stringEnd = to;
  stringIsAscii = i8x16.bitmask(seen) == 0;
  return load<u8>(at) == 34 ? at + 1 : 0;
}

/** Needs at least one. */
function skipDigits(start: usize): usize {
  let at = start;
  while (<u32>load<u8>(at) - 48 < 10) at++;
  return at > start ? at : 0;
}

function skipNumber(at: usize): usize {
  at += <usize>(load<u8>(at) == 45);
  at = load<u8>(at) == 48 ? at + 1 : skipDigits(at);
  if (at != 0 && load<u8>(at) == 46) at = skipDigits(at + 1);
  if (at == 0 || (load<u8>(at) | 32) != 101) return at;
  return skipDigits(at + 1 + <usize>(load<u8>(at, 1) == 43 || load<u8>(at, 1) == 45));
}

/** Past the colon after a key, and the blanks around it. */
@inline export function skipColon(at: usize): usize {
  at = skipBlanks(at);
  return load<u8>(at) == 58 ? skipBlanks(at + 1) : 0;
}

/** Strings are unescaped to `scratch`, to check them. */
export function skipValue(at: usize, scratch: usize, depth: i32): usize {
  const first = <u32>load<u8>(at);
  if (first == 34) return readString(at, scratch);
  if (load<u32>(at) == 0x65757274 || load<u32>(at) == 0x6c6c756e) return at + 4;
  if (first == 102) return load<u32>(at, 1) == 0x65736c61 ? at + 5 : 0;
  if (first != 91 && first != 123) return skipNumber(at);
  if (depth == MAX_DEPTH) return 0;
  const close = first + 2;
  at = skipBlanks(at + 1);
  if (load<u8>(at) == close) return at + 1;
  while (true) {
    if (first == 123 && ((at = readString(at, scratch)) == 0 || (at = skipColon(at)) == 0)) return 0;
    if ((at = skipValue(at, scratch, depth + 1)) == 0) return 0;
    at = skipBlanks(at);
    if (load<u8>(at) != 44) return load<u8>(at) == close ? at + 1 : 0;
    at = skipBlanks(at + 1);
  }
}
