// Where no merge can cross a boundary between two characters, the two sides can be merged, and remembered, apart.
// `joins` has a word for the two bytes around a boundary: 0 if no merge joins them. Between characters of three bytes
// (Chinese, Thai, Hindi) those two say little, so the word's bits tell what wider windows to look up in `joinFilter`.
import { joinFilter, joins } from "./tables";

const JOINED: u32 = 0x8000;
const WHOLE_CHARACTERS: u32 = 10;

/** Bit `4 * (left - 1) + (right - 1)` stands for a window of `left` bytes before the boundary and `right` after. */
@inline function filterBit(boundary: usize, window: u32): u32 {
  const left = (window >> 2) + 1;
  const bytes = load<u64>(boundary - left) << (64 - 8 * <u64>(left + (window & 3) + 1));
  return <u32>(((bytes | window) * 0x9e3779b97f4a7c15 >> 32) * 0x85ebca6b >> 12) & 0xfffff;
}

/** Notes a merge whose halves lie around `boundary`. */
export function noteJoin(boundary: usize, leftLength: u32, rightLength: u32): void {
  const entry = joins + ((<usize>load<u16>(boundary - 1)) << 1);
  let flags = JOINED;
  if (load<u8>(boundary) >> 4 == 14) {
    const window = 4 * (min<u32>(leftLength, 3) - 1) + min<u32>(rightLength, 3) - 1;
    const bit = filterBit(boundary, window);
    store<u8>(joinFilter + (bit >> 3), <u32>load<u8>(joinFilter + (bit >> 3)) | (1 << (bit & 7)));
    flags |= 1 << window;
  }
  store<u16>(entry, load<u16>(entry) | flags);
}

@inline export function bytesMayJoin(boundary: usize): bool {
  return load<u16>(joins + ((<usize>load<u16>(boundary - 1)) << 1)) != 0;
}

/** For a boundary before a character of three bytes. It errs only towards true. */
@inline export function wideMayJoin(boundary: usize): bool {
  const flags = <u32>load<u16>(joins + ((<usize>load<u16>(boundary - 1)) << 1));
  // Nearly all merges there are of whole characters, so that window is looked up with no branch.
  const whole = filterBit(boundary, WHOLE_CHARACTERS);
  let found = (flags >> WHOLE_CHARACTERS) & (<u32>load<u8>(joinFilter + (whole >> 3)) >> (whole & 7));
  let windows = flags & ~(JOINED | (1 << WHOLE_CHARACTERS));
  for (; windows != 0; windows &= windows - 1) {
    const bit = filterBit(boundary, ctz(windows));
    found |= <u32>load<u8>(joinFilter + (bit >> 3)) >> (bit & 7);
  }
  return <bool>(found & 1);
}
