// Reads the vocabulary and the merges of a tokenizer.json. src/core/tokenizer/scan-json.ts drives it, a batch a call,
// since a function is optimized only between two calls. It writes the tables of src/core/tokenizer/vocabulary.ts.
import { codePointAt, widthOf } from "./characters";
import { reserve } from "./memory";

const enum Status { Declined, GoesOn, Done }

const BATCH: u32 = 256;

/** The next byte to read. The file is valid UTF-8, and zeros follow it. */
export let scanAt: usize = 0;
export let numTokens: u32 = 0;
export let numMerges: u32 = 0;
let isDeclined: bool = false;
/** The tokens end to end in UTF-16, and after them the merges of a batch. */
let text: usize = 0;
let ends: usize = 0;
let index: usize = 0;
let indexMask: u32 = 0;
/** For each half of a batch's merges: where it begins in `text`, its first slot, and its id. */
let halves: usize = 0;

export function startScanning(textAt: usize, endsAt: usize): void {
  text = textAt;
  ends = endsAt;
  halves = reserve((BATCH + 1) * 12);
}

/** Takes the next byte that is not white space. */
@inline function next(): u32 {
  let at = scanAt;
  let byte = <u32>load<u8>(at++);
  while (byte == 32 || byte == 10 || byte == 13 || byte == 9) byte = load<u8>(at++);
  scanAt = at - <usize>(byte == 0);
  return byte;
}

@inline function take(byte: u32): void {
  if (next() != byte) isDeclined = true;
}

@inline function statusAfter(closing: u32): i32 {
  const byte = next();
  return isDeclined ? Status.Declined : byte == 44 ? Status.GoesOn : byte == closing ? Status.Done : Status.Declined;
}

/** Goes to a value that begins with this bracket, and past the bracket. */
export function scanInto(at: usize, bracket: u32): void {
  scanAt = at;
  take(bracket);
}

/** The unit of the escape whose letter is at `at`. */
function escapedAt(at: usize): u32 {
  const letter = <u32>load<u8>(at);
  if (letter == 34 || letter == 92 || letter == 47) return letter;
  let unit: u32 = letter == 98 ? 8 : letter == 102 ? 12 : letter == 110 ? 10 : letter == 114 ? 13 : letter == 116 ? 9 : 0;
  if (unit != 0) return unit;
  if (letter != 117) isDeclined = true;
  for (let place: usize = 1; place <= 4; place++) {
    const digit = <u32>load<u8>(at + place);
    if (digit - 48 >= 10 && (digit | 32) - 97 >= 6) isDeclined = true;
    unit = (unit << 4) | ((digit & 15) + (digit > 57 ? 9 : 0));
  }
  return unit;
}

/** Decodes what follows an opening quote to the offset `start`, and gives its end there. */
function readString(start: u32): u32 {
  let at = scanAt;
  let to = text + start;
  for (let byte = <u32>load<u8>(at); byte != 34; byte = load<u8>(at)) {
    let code = byte;
    if (byte >= 0x80) code = codePointAt(at);
    else if (byte == 92) {
      code = escapedAt(++at);
      if (isDeclined) return start;
      if (load<u8>(at) == 117) at += 4;
    } else if (byte < 32) {
      isDeclined = true;
      return start;
    }
    at += widthOf(byte);
    if (code > 0xffff) {
      store<u16>(to, 0xd7c0 + (code >> 10));
      code = 0xdc00 + (code & 0x3ff);
      to += 2;
    }
    store<u16>(to, code);
    to += 2;
  }
  scanAt = at + 1;
  return <u32>(to - text);
}

/** Tokens must come in the order of their ids. */
export function scanTokens(): i32 {
  let status: i32 = Status.GoesOn;
  for (let count: u32 = 0; count < BATCH && status == Status.GoesOn; count++) {
    const entry = ends + numTokens * 4;
    take(34);
    store<u32>(entry, readString(load<u32>(entry)), 4);
    take(58);
    let id = next() - 48;
    if (id > 9) isDeclined = true;
    for (; id - 1 < 100_000_000 && <u32>load<u8>(scanAt) - 48 < 10; scanAt++) id = id * 10 + <u32>load<u8>(scanAt) - 48;
    if (id != numTokens++ || load<u32>(entry) == load<u32>(entry, 4)) isDeclined = true;
    status = statusAfter(125);
  }
  return status;
}

@inline function homeOf(start: u32, end: u32): u32 {
  let hash: u32 = 0x811c9dc5;
  for (let at = text + start; at < text + end; at += 2) hash = (hash ^ <u32>load<u16>(at)) * 0x01000193;
  return (hash ^ (hash >> 15)) & indexMask;
}

@inline function spells(id: u32, start: u32, end: u32): bool {
  let own = load<u32>(ends + id * 4);
  if (load<u32>(ends + id * 4, 4) - own != end - start) return false;
  for (; start < end && load<u16>(text + start) == load<u16>(text + own); start += 2) own += 2;
  return start == end;
}

/** The slot that holds this text's token, or the free one where it belongs. */
function slotOf(start: u32, end: u32, slot: u32): usize {
  while (load<u32>(index + slot * 4) != 0 && !spells(load<u32>(index + slot * 4) - 1, start, end)) slot = (slot + 1) & indexMask;
  return index + slot * 4;
}

export function indexTokens(indexAt: usize, numSlots: u32, from: u32, to: u32): void {
  index = indexAt;
  indexMask = numSlots - 1;
  for (let id = from; id < to; id++) {
    const start = load<u32>(ends + id * 4);
    const end = load<u32>(ends + id * 4, 4);
    const slot = slotOf(start, end, homeOf(start, end));
    if (load<u32>(slot) != 0) isDeclined = true;
    store<u32>(slot, id + 1);
  }
}

@inline function idOf(start: u32, end: u32, home: u32): u32 {
  const held = load<u32>(slotOf(start, end, home));
  if (held == 0) isDeclined = true;
  return max<u32>(held, 1) - 1;
}

/** A merge is a list of two tokens, or one string with a space between them. */
@inline function readMerge(half: usize): void {
  const opening = next();
  let middle = load<u32>(half);
  let end: u32;
  if (opening == 34) {
    end = readString(middle);
    while (middle < end && load<u16>(text + middle) != 32) middle += 2;
    if (middle == end) isDeclined = true;
    else end -= 2;
    for (let at = text + middle; at < text + end; at += 2) store<u16>(at, load<u16>(at, 2));
  } else {
    if (opening != 91) isDeclined = true;
    take(34);
    middle = readString(middle);
    take(44);
    take(34);
    end = readString(middle);
    take(93);
  }
  store<u32>(half, middle, 12);
  store<u32>(half, end, 24);
}

/** Adds to the records of left, right, merged and rank. */
export function scanMerges(records: usize): i32 {
  let status: i32 = Status.GoesOn;
  let last = halves;
  store<u32>(halves, load<u32>(ends + numTokens * 4));
  for (; last < halves + BATCH * 12 && status == Status.GoesOn; last += 24) {
    readMerge(last);
    status = statusAfter(93);
  }
  if (status == Status.Declined) return status;
  // A look-up is three loads, each of which waits for the one before. Made for all halves in turn, the waits overlap.
  for (let half = halves; half < last; half += 12) store<u32>(half, homeOf(load<u32>(half), load<u32>(half, 12)), 4);
  for (let half = halves; half < last; half += 12) store<u32>(half, load<u32>(index + load<u32>(half, 4) * 4), 8);
  for (let half = halves; half < last; half += 12) store<u32>(half, load<u16>(text + load<u32>(ends + load<u32>(half, 8) * 4 - 4)), 8);
  for (let half = halves; half < last; half += 24) {
    const record = records + numMerges * 16;
    const start = load<u32>(half);
    const end = load<u32>(half, 24);
    // Merges nearly always come in the order of the tokens that they make.
    let merged = numMerges > 0 ? load<u32>(record - 8) : 0;
    if (!spells(merged, start, end) && (++merged == numTokens || !spells(merged, start, end))) merged = idOf(start, end, homeOf(start, end));
    store<u32>(record, idOf(start, load<u32>(half, 12), load<u32>(half, 4)));
    store<u32>(record, idOf(load<u32>(half, 12), end, load<u32>(half, 16)), 4);
    store<u32>(record, merged, 8);
    store<u32>(record, numMerges++, 12);
  }
  return isDeclined ? Status.Declined : status;
}
