import { classes } from "./tables";

/** `UPPER` and `LOWER` are o200k's two sets: a mark or a letter without case is in both. */
export const UPPER = 1;
export const LOWER = 2;
export const LETTER = 4;
export const NUMBER = 8;
export const SPACE = 16;
export const SYMBOL = 32;
export const NUMERIC = 64;
/** The normalizer may change a text that has this character. */
export const UNSTABLE = 128;

@inline export function widthOf(lead: u32): usize {
  return 1 + <usize>(lead >= 0xc0) + <usize>(lead >= 0xe0) + <usize>(lead >= 0xf0);
}

@inline export function codePointAt(at: usize): u32 {
  const lead = <u32>load<u8>(at);
  const second = <u32>load<u8>(at, 1) & 63;
  if (lead < 0xe0) return lead < 0x80 ? lead : ((lead & 31) << 6) | second;
  const rest = (second << 6) | (<u32>load<u8>(at, 2) & 63);
  return lead < 0xf0 ? ((lead & 15) << 12) | rest : ((lead & 7) << 18) | (rest << 6) | (<u32>load<u8>(at, 3) & 63);
}

/** A character's classes in the low byte, and its length in bytes above them. */
@inline export function read(at: usize): u32 {
  const lead = <u32>load<u8>(at);
  if (lead < 0x80) return <u32>load<u8>(classes + lead) | 0x100;
  if ((lead & 0xf0) == 0xe0) {
    const code = ((lead & 15) << 12) | ((<u32>load<u8>(at, 1) & 63) << 6) | (<u32>load<u8>(at, 2) & 63);
    return <u32>load<u8>(classes + code) | 0x300;
  }
  if (lead < 0xe0) return <u32>load<u8>(classes + (((lead & 31) << 6) | (<u32>load<u8>(at, 1) & 63))) | 0x200;
  return readAstral(at);
}

function readAstral(at: usize): u32 {
  let code = codePointAt(at);
  // Above plane 3 only the start of plane 14 has classes, and the table keeps it in plane 3's empty end.
  if (code >= 0x3f000) code = code >> 12 == 0xe0 ? 0x3f000 + (code & 0xfff) : 0x3ffff;
  return <u32>load<u8>(classes + code) | 0x400;
}

export function hasUnstable(at: usize, end: usize): bool {
  while (at < end) {
    const high = i8x16.bitmask(v128.load(at));
    if (high == 0) {
      at += 16;
      continue;
    }
    at += ctz(high);
    while (at < end && load<i8>(at) < 0) {
      const character = read(at);
      if (character & UNSTABLE) return true;
      at += character >> 8;
    }
  }
  return false;
}
