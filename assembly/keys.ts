// A piece of up to 12 bytes is its own key: 8 bytes and 4, filled up with 0xFF, which UTF-8 never holds. The key of a
// longer piece is a hash and a mark that no short key has.
import { reserve } from "./memory";

export const SHORT: u32 = 12;
/** For each length up to 13, the filling. At 13 it covers everything, so that a long piece matches no short key. */
export let fillings: usize = 0;

export function startKeys(): void {
  fillings = reserve(256);
  for (let length: u32 = 0; length <= SHORT; length++) memory.fill(fillings + length * 17, 0xff, 16 - length);
  memory.fill(fillings + (SHORT + 1) * 16, 0xff, 16);
}

@inline export function shortHead(at: usize, length: u32): u64 {
  return load<u64>(at) | load<u64>(fillings + (length << 4));
}

@inline export function shortTail(at: usize, length: u32): u32 {
  return load<u32>(at, 8) | load<u32>(fillings + (length << 4), 8);
}

export function longHead(at: usize, length: u32): u64 {
  let hash = load<u64>(at + length - 8);
  for (let offset: u32 = 0; offset + 8 < length; offset += 8) {
    hash = rotl(hash * 0x9e3779b97f4a7c15, 29) + load<u64>(at + offset);
  }
  return hash;
}

@inline export function longTail(length: u32): u32 {
  return 0xff | ((length & 0x7f) << 8);
}

/** Use its high bits. */
@inline export function hashOf(head: u64, tail: u32): u32 {
  return <u32>(((head ^ (head >> 29)) * 0x9e3779b97f4a7c15 + <u64>tail * 0xd6e8feb86659fd93) >> 32);
}

/** For lengths from 8. */
export function sameBytes(a: usize, b: usize, length: u32): bool {
  let difference = load<u64>(a + length - 8) ^ load<u64>(b + length - 8);
  for (let offset: u32 = 0; offset + 8 < length; offset += 8) difference |= load<u64>(a + offset) ^ load<u64>(b + offset);
  return difference == 0;
}

/** May write up to 15 bytes too many. `memory.copy` calls out of WebAssembly, which costs more than a short copy. */
@inline export function copyRoughly(to: usize, from: usize, length: u32): void {
  let offset: u32 = 0;
  do v128.store(to + offset, v128.load(from + offset));
  while ((offset += 16) < length);
}
