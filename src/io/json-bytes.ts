// Writes JSON straight as bytes. `JSON.stringify` was the largest cost of `pairs` and `convert`: it is slow on long
// texts, and its result must then be encoded again. The tests compare the two.
import { stringifyJson } from "../json/stringify";
import { entriesOf, isObject, type Json } from "../json/value";
import { ByteBuilder } from "./byte-builder";

const ESCAPES = Array.from({ length: 0x80 }, (_, code) =>
  Buffer.from(JSON.stringify(String.fromCharCode(code)).slice(1, -1)),
);
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const LONGEST_ESCAPE = 6;

/** Whether none of four bytes is above ASCII, a control character, a quote or a backslash. Each such byte sets a top bit. */
function isPlainAscii(word: number): boolean {
  if (word & 0x80808080) return false;
  const marks = (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
  return (marks & 0x80808080) === 0;
}

/** Gives the number of characters. */
export function writeJsonString(out: ByteBuilder, { bytes: utf8, view: source, size }: ByteBuilder): number {
  out.reserve(size * LONGEST_ESCAPE + 2);
  const { bytes, view } = out;
  let end = out.size;
  let numContinuations = 0;
  bytes[end++] = QUOTE;
  for (let index = 0; index < size; index++) {
    for (; index + 4 < size; index += 4, end += 4) {
      const word = source.getInt32(index, true);
      if (!isPlainAscii(word)) break;
      view.setInt32(end, word, true);
    }
    const byte = utf8[index];
    if (byte >= 0x20 && byte !== QUOTE && byte !== BACKSLASH) {
      bytes[end++] = byte;
      if ((byte & 0xc0) === 0x80) numContinuations++;
    } else {
      const spelling = ESCAPES[byte];
      for (let place = 0; place < spelling.length; place++) bytes[end++] = spelling[place];
    }
  }
  bytes[end++] = QUOTE;
  out.size = end;
  return size - numContinuations;
}

const scratch = new ByteBuilder();

function mark(out: ByteBuilder, character: string): void {
  out.reserve(1);
  out.bytes[out.size++] = character.charCodeAt(0);
}

/** The bytes of `stringifyJson`. */
export function writeJson(out: ByteBuilder, value: Json): void {
  if (typeof value === "string" && value.isWellFormed()) {
    scratch.size = 0;
    scratch.text(value);
    writeJsonString(out, scratch);
  } else if (Array.isArray(value)) {
    mark(out, "[");
    for (const [index, item] of value.entries()) {
      if (index > 0) mark(out, ",");
      writeJson(out, item);
    }
    mark(out, "]");
  } else if (isObject(value)) {
    mark(out, "{");
    for (const [index, [key, item]] of entriesOf(value).entries()) {
      if (index > 0) mark(out, ",");
      writeJson(out, key);
      mark(out, ":");
      writeJson(out, item);
    }
    mark(out, "}");
  } else out.text(stringifyJson(value));
}
