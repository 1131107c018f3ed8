// Finds added tokens. A node of their trie is a slot: `parent << 8 | byte` plus one, then its token.

/** A token with this bit has rules, such as `lstrip`, that the TypeScript side applies. */
export const HAS_RULES: u32 = 0x80000000;

/** 16 bytes that say, for each low half of a byte, which high halves (modulo 8) begin a token; then the slots. */
let table: usize = 0;
let slotMask: u32 = 0;

/** The id of the token that was found last, plus one, and where it ends. */
export let foundToken: u32 = 0;
export let foundEnd: usize = 0;

export function useAddedTokens(at: usize, size: u32): void {
  table = at;
  slotMask = ((size - 16) >> 3) - 1;
}

@inline function slotOf(node: u32, byte: u32): usize {
  const key = ((node << 8) | byte) + 1;
  let index = (key * 0x9e3779b1) >> 8;
  for (; ; index++) {
    const held = load<u32>(table + ((index & slotMask) << 3), 16);
    if (held == key || held == 0) break;
  }
  return table + 16 + ((index & slotMask) << 3);
}

@inline function nodeOf(slot: usize): u32 {
  return <u32>(slot - table) >> 3;
}

export function addToken(at: usize, end: usize, token: u32): void {
  const first = <u32>load<u8>(at);
  store<u8>(table + (first & 15), <u32>load<u8>(table + (first & 15)) | (1 << ((first >> 4) & 7)));
  let slot = table;
  for (; at < end; at++) {
    const node = nodeOf(slot);
    slot = slotOf(node, load<u8>(at));
    store<u32>(slot, ((node << 8) | <u32>load<u8>(at)) + 1);
  }
  store<u32>(slot, (load<u32>(slot, 4) & HAS_RULES) | token, 4);
}

@inline function matchesAt(at: usize, end: usize): bool {
  foundToken = 0;
  for (let node: u32 = 0; at < end; ) {
    const slot = slotOf(node, load<u8>(at++));
    if (load<u32>(slot) == 0) break;
    node = nodeOf(slot);
    if (load<u32>(slot, 4) == 0) continue;
    foundToken = (foundToken & HAS_RULES) | load<u32>(slot, 4);
    foundEnd = at;
  }
  return foundToken != 0;
}

/** The start of the leftmost token, or `end`. */
export function findAddedToken(at: usize, end: usize): usize {
  const highsOfLow = v128.load(table);
  const bitOfHigh = i64x2.splat(0x8040201008040201);
  const nibble = i8x16.splat(15);
  for (; at < end; at += 16) {
    const bytes = v128.load(at);
    const highs = i8x16.swizzle(highsOfLow, v128.and(bytes, nibble));
    const high = i8x16.swizzle(bitOfHigh, v128.and(i16x8.shr_u(bytes, 4), nibble));
    for (let found = i8x16.bitmask(i8x16.eq(v128.and(highs, high), high)); found != 0; found &= found - 1) {
      if (matchesAt(at + ctz(found), end)) return at + ctz(found);
    }
  }
  return end;
}
