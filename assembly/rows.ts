// Counts the tokens of a JSONL row's texts straight from its bytes. src/features/stats/fast-path.ts drives it.
//
// It knows nothing of shapes. When it meets a key or a role for the first time it stops and asks, and the answer is
// kept in a short list of names.
import { hasUnstable } from "./characters";
import { readString, skipBlanks, skipColon, skipValue, specialBytes, stringEnd, stringIsAscii } from "./json";
import { atLeast, reserve } from "./memory";
import { edgesOf, TURN_SIZE } from "./outlines";
import { encodeText, Want } from "./text";

const enum Place { Row, Turn, Role }

/** What a key holds. A role means `Unusual`, or its number from 1. */
const enum Meaning { Unusual, Ignored, Id, Turns, Role, Text, SecondText }

// The words of the result.
const FIELDS = 0;
const TEXT = 4;
const ID_START = 12;
const ID_END = 16;
const ASKED_PLACE = 20;
const ASKED_START = 24;
const ASKED_LENGTH = 28;
/** For each turn: its role, its length in tokens, its edges, and where its text starts and ends. */
const TURNS = 32;

const UNUSUAL = -1;
const ASKS = -2;

const MAX_TURNS = 4096;
const MAX_NAMES: u32 = 128;
/** A name is 32 bytes of text filled up with zeros, its place, and its meaning. */
const NAME_SIZE: u32 = 40;

let names: usize = 0;
let numNames: u32 = 0;
let result: usize = 0;
let texts: usize = 0;
/** Where the next text goes. */
let text: usize = 0;
let numTurns = 0;
let checksStability: bool = false;
let isAsking: bool = false;
/** The meaning of the name that was read last. */
let meaning: i32 = 0;

/** Forgets all names, and gives the place of the results. */
export function startRows(hasNormalizer: bool): usize {
  if (names == 0) {
    names = reserve((MAX_NAMES + 1) * NAME_SIZE);
    result = reserve(TURNS + MAX_TURNS * TURN_SIZE);
  }
  numNames = 0;
  checksStability = hasNormalizer;
  return result;
}

/** Answers for the name that `measureRow` asked about. */
export function answer(itsMeaning: i32): void {
  store<i32>(names + numNames++ * NAME_SIZE, itsMeaning, 36);
}

function readName(at: usize, place: i32): usize {
  if (load<u8>(at++) != 34) return 0;
  const length = ctz(specialBytes(v128.load(at)) | (specialBytes(v128.load(at, 16)) << 16));
  if (length == 32 || load<u8>(at + length) != 34) return 0;
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const low = v128.and(v128.load(at), i8x16.lt_s(lanes, i8x16.splat(<i8>length)));
  const high = v128.and(v128.load(at, 16), i8x16.lt_s(lanes, i8x16.splat(<i8>(length - 16))));
  let name = names;
  for (const last = names + numNames * NAME_SIZE; name < last; name += NAME_SIZE) {
    const differs = v128.any_true(v128.or(v128.xor(low, v128.load(name)), v128.xor(high, v128.load(name, 16))));
    if (differs || load<i32>(name, 32) != place) continue;
    meaning = load<i32>(name, 36);
    return meaning == Meaning.Unusual ? 0 : at + length + 1;
  }
  isAsking = numNames < MAX_NAMES;
  v128.store(name, low);
  v128.store(name, high, 16);
  store<i32>(name, place, 32);
  store<i32>(result, place, ASKED_PLACE);
  store<usize>(result, at, ASKED_START);
  store<i32>(result, length, ASKED_LENGTH);
  return 0;
}

function countString(at: usize, lengthAt: usize): usize {
  at = readString(at, text);
  if (at == 0 || (checksStability && !stringIsAscii && hasUnstable(text, stringEnd))) return 0;
  const count = encodeText(text, stringEnd, Want.Count);
  store<i32>(lengthAt, count);
  return count < 0 ? 0 : at;
}

/** A turn's text stays where it is, for assembly/outlines.ts. */
function keepText(record: usize): void {
  store<u32>(record, edgesOf(text, stringEnd), 8);
  store<usize>(record, text, 12);
  store<usize>(record, stringEnd, 16);
  text = stringEnd;
}

function readTurns(at: usize): usize {
  if (load<u8>(at) != 91) return 0;
  do {
    if (numTurns == MAX_TURNS) return 0;
    at = readObject(skipBlanks(at + 1), Place.Turn, result + TURNS + numTurns++ * TURN_SIZE);
    if (at == 0 || load<i32>(result, FIELDS) != ((1 << Meaning.Role) | (1 << Meaning.Text))) return 0;
  } while (load<u8>(at) == 44);
  return load<u8>(at) == 93 ? at + 1 : 0;
}

/** Reads a row or a turn and the blanks after it. Its texts' lengths go to the second and third words at `record`. */
function readObject(at: usize, place: i32, record: usize): usize {
  if (load<u8>(at) != 123) return 0;
  let fields = 0;
  do {
    if ((at = readName(skipBlanks(at + 1), place)) == 0 || (at = skipColon(at)) == 0) return 0;
    const field = meaning;
    if (fields & (1 << field)) return 0;
    if (field != Meaning.Ignored) fields |= 1 << field;
    if (field >= Meaning.Text) {
      at = countString(at, record + TEXT + (field - Meaning.Text) * 4);
      if (at != 0 && place == Place.Turn) keepText(record);
    } else if (field == Meaning.Turns) at = readTurns(at);
    else if (field == Meaning.Role) {
      at = readName(at, Place.Role);
      store<i32>(record, meaning);
    } else {
      if (field == Meaning.Id) store<usize>(result, at, ID_START);
      at = skipValue(at, text, 0);
      if (field == Meaning.Id) store<usize>(result, at, ID_END);
    }
    if (at == 0) return 0;
    at = skipBlanks(at);
  } while (load<u8>(at) == 44);
  store<i32>(result, fields, FIELDS);
  return load<u8>(at) == 125 ? skipBlanks(at + 1) : 0;
}

/** Gives the number of turns, `UNUSUAL` or `ASKS`. */
export function measureRow(start: usize, end: usize): i32 {
  text = texts = atLeast(texts, end - start);
  numTurns = 0;
  isAsking = false;
  if (readObject(skipBlanks(start), Place.Row, result) == end) return numTurns;
  return isAsking ? ASKS : UNUSUAL;
}
