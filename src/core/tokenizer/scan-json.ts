// Reads a BPE model's vocabulary and merges straight from the bytes of its tokenizer.json, since to make a string and
// an object's key of each takes most of a first load. It declines any file that is not as Rust writes it.
// `JSON.parse` with `interpretFile` is its obvious twin.
import { isUtf8 } from "node:buffer";
import { type RawFile, Scanned } from "./tokenizer-json";
import { HASH_SEED, hashWith, homeOf } from "./vocabulary";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACE = 0x20;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const ESCAPED = new Map(
  [...'"\\/bfnrt'].map((letter, place) => [letter.charCodeAt(0), '"\\/\b\f\n\r\t'.charCodeAt(place)]),
);
const BATCH = 256;
const STAND_IN = "read from the bytes";

class Declined extends Error {}

class Scanner {
  at = 0;
  /** The tokens end to end in UTF-16, and after them the merges that are being read. */
  private readonly units: Uint16Array;
  /** In units. */
  private readonly ends: Uint32Array;
  /** For the halves of a batch of merges: where each begins in `units`, its hash and its id. */
  private readonly cuts = new Int32Array(BATCH + 1);
  private readonly hashes = new Int32Array(BATCH);
  private readonly found = new Int32Array(BATCH);
  private numTokens = 0;
  private index = new Uint32Array(0);

  constructor(private readonly bytes: Buffer) {
    // A page costs nothing until it is touched.
    this.units = new Uint16Array(bytes.length);
    this.ends = new Uint32Array((bytes.length >> 2) + 2);
  }

  /** Goes past a key and its colon, and gives the place of its value. */
  findValue(key: string): number {
    for (;;) {
      const found = this.bytes.indexOf(`"${key}"`, this.at);
      if (found < 0) throw new Declined();
      this.at = found + key.length + 2;
      if (this.next() === COLON) return this.at;
    }
  }

  readVocabulary(): void {
    const { ends } = this;
    this.take(OPEN_OBJECT);
    do {
      this.take(QUOTE);
      ends[this.numTokens + 1] = this.readString(ends[this.numTokens]);
      this.take(COLON);
      if (this.readId() !== this.numTokens || ends[this.numTokens] === ends[++this.numTokens]) throw new Declined();
    } while (this.goesOn(CLOSE_OBJECT));
    this.index = new Uint32Array(2 ** Math.ceil(Math.log2(this.numTokens * 1.5 + 2)));
    for (let id = 0; id < this.numTokens; id++) {
      const slot = this.slotOf(ends[id], ends[id + 1], this.hashOf(ends[id], ends[id + 1]));
      if (this.index[slot] !== 0) throw new Declined();
      this.index[slot] = id + 1;
    }
  }

  readMerges(): Uint32Array {
    const merges = new Uint32Array(Math.ceil((this.bytes.length - this.at) / 6) * 4);
    let length = 0;
    this.take(OPEN_LIST);
    this.cuts[0] = this.ends[this.numTokens];
    for (let goesOn = true; goesOn; ) {
      let count = 0;
      for (; goesOn && count < BATCH; count += 2) {
        this.readMerge(count);
        goesOn = this.goesOn(CLOSE_LIST);
      }
      this.findHalves(count);
      length = this.writeMerges(count, merges, length);
    }
    return merges.subarray(0, length);
  }

  result(merges: Uint32Array): Scanned {
    const { ends, numTokens } = this;
    const tokenText = Buffer.from(this.units.buffer, 0, ends[numTokens] * 2);
    const text = tokenText.toString("utf16le");
    const tokens = new Array<string>(numTokens);
    const tokenEnds = new Uint32Array(numTokens + 1);
    for (let id = 0; id < numTokens; id++) {
      tokens[id] = text.slice(ends[id], ends[id + 1]);
      tokenEnds[id + 1] = ends[id + 1] * 2;
    }
    return new Scanned(tokens, { tokenText, tokenEnds, tokenIndex: this.index }, merges);
  }

  private readMerge(half: number): void {
    const { units, cuts } = this;
    const start = cuts[half];
    const opening = this.next();
    let middle = start;
    let end: number;
    if (opening === QUOTE) {
      end = this.readString(start) - 1;
      while (middle <= end && units[middle] !== SPACE) middle++;
      if (middle > end) throw new Declined();
      for (let at = middle; at < end; at++) units[at] = units[at + 1];
    } else {
      if (opening !== OPEN_LIST) throw new Declined();
      this.take(QUOTE);
      middle = this.readString(start);
      this.take(COMMA);
      this.take(QUOTE);
      end = this.readString(middle);
      this.take(CLOSE_LIST);
    }
    cuts[half + 1] = middle;
    cuts[half + 2] = end;
  }

  /** A look-up is three loads, each of which waits for the one before. Done a load at a time for all, the waits overlap. */
  private findHalves(count: number): void {
    const { cuts, found, hashes, index, ends, units } = this;
    for (let half = 0; half < count; half++) hashes[half] = this.hashOf(cuts[half], cuts[half + 1]);
    for (let half = 0; half < count; half++) found[half] = index[homeOf(hashes[half], index)];
    for (let half = 0; half < count; half++) found[half] = ends[Math.max(found[half] - 1, 0)];
    for (let half = 0; half < count; half++) found[half] = units[found[half]];
    for (let half = 0; half < count; half++) found[half] = this.idOf(cuts[half], cuts[half + 1], hashes[half]);
  }

  private writeMerges(count: number, merges: Uint32Array, to: number): number {
    const { cuts, found } = this;
    for (let half = 0; half < count; half += 2, to += 4) {
      const start = cuts[half];
      const end = cuts[half + 2];
      // Merges nearly always come in the order of the tokens that they make.
      let merged = to > 0 ? merges[to - 2] : 0;
      if (!this.spells(merged, start, end) && (++merged === this.numTokens || !this.spells(merged, start, end)))
        merged = this.idOf(start, end, this.hashOf(start, end));
      merges[to] = found[half];
      merges[to + 1] = found[half + 1];
      merges[to + 2] = merged;
      merges[to + 3] = to >> 2;
    }
    return to;
  }

  private idOf(start: number, end: number, hash: number): number {
    const held = this.index[this.slotOf(start, end, hash)];
    if (held === 0) throw new Declined();
    return held - 1;
  }

  private hashOf(start: number, end: number): number {
    const { units } = this;
    let hash = HASH_SEED;
    for (let at = start; at < end; at++) hash = hashWith(hash, units[at]);
    return hash;
  }

  /** The slot that holds these units' token, or the free one where it belongs. */
  private slotOf(start: number, end: number, hash: number): number {
    const { index } = this;
    let slot = homeOf(hash, index);
    while (index[slot] !== 0 && !this.spells(index[slot] - 1, start, end)) slot = (slot + 1) & (index.length - 1);
    return slot;
  }

  private spells(id: number, start: number, end: number): boolean {
    const { units, ends } = this;
    let own = ends[id];
    if (ends[id + 1] - own !== end - start) return false;
    for (let at = start; at < end; at++) if (units[at] !== units[own++]) return false;
    return true;
  }

  /** Takes the next byte that is not white space. */
  private next(): number {
    const { bytes } = this;
    let { at } = this;
    let byte = bytes[at++];
    while (byte === SPACE || byte === 10 || byte === 13 || byte === 9) byte = bytes[at++];
    this.at = at;
    return byte;
  }

  private take(byte: number): void {
    if (this.next() !== byte) throw new Declined();
  }

  private goesOn(closing: number): boolean {
    const byte = this.next();
    if (byte !== COMMA && byte !== closing) throw new Declined();
    return byte === COMMA;
  }

  private readId(): number {
    const { bytes } = this;
    let id = this.next() - 48;
    if (!(id >= 0 && id <= 9)) throw new Declined();
    while (id > 0 && bytes[this.at] >= 48 && bytes[this.at] <= 57) id = id * 10 + bytes[this.at++] - 48;
    return id;
  }

  /** Decodes what follows an opening quote to `to`, and gives its end there. */
  private readString(to: number): number {
    const { bytes, units } = this;
    let { at } = this;
    for (let byte = bytes[at++]; byte !== QUOTE; byte = bytes[at++]) {
      if (byte < 0x80 && byte >= SPACE && byte !== BACKSLASH) units[to++] = byte;
      else if (byte >= 0xc0 && byte < 0xe0) units[to++] = ((byte & 31) << 6) | (bytes[at++] & 63);
      else if (byte >= 0xe0 && byte < 0xf0)
        units[to++] = ((byte & 15) << 12) | ((bytes[at++] & 63) << 6) | (bytes[at++] & 63);
      else {
        this.at = at;
        to = this.readRare(byte, to);
        at = this.at;
      }
    }
    this.at = at;
    return to;
  }

  /** An escape, or a character beyond the first plane. */
  private readRare(byte: number, to: number): number {
    const { bytes, units, at } = this;
    if (byte >= 0xf0) {
      const character = bytes.toString("utf8", at - 1, at + 3);
      units.set([character.charCodeAt(0), character.charCodeAt(1)], to);
      this.at += 3;
      return to + 2;
    }
    if (byte !== BACKSLASH) throw new Declined();
    let unit = ESCAPED.get(bytes[this.at++]);
    if (bytes[at] === 0x75) {
      const digits = bytes.toString("latin1", at + 1, at + 5);
      this.at += 4;
      if (/^[0-9a-f]{4}$/i.test(digits)) unit = Number.parseInt(digits, 16);
    }
    if (unit === undefined) throw new Declined();
    units[to] = unit;
    return to + 1;
  }
}

/** The file with a `Scanned` in place of its vocabulary and merges, or nothing. */
export function scanTokenizerJson(file: Uint8Array): RawFile | undefined {
  const bytes = Buffer.from(file.buffer, file.byteOffset, file.length);
  if (!isUtf8(bytes)) return undefined;
  const scanner = new Scanner(bytes);
  try {
    const head = bytes.subarray(0, scanner.findValue("vocab"));
    scanner.readVocabulary();
    const between = bytes.subarray(scanner.at, scanner.findValue("merges"));
    const merges = scanner.readMerges();
    const parts = [head, between, bytes.subarray(scanner.at)].map((part) => new TextDecoder().decode(part));
    const raw = JSON.parse(parts.join(JSON.stringify(STAND_IN)));
    if (raw.model?.vocab !== STAND_IN || raw.model.merges !== STAND_IN || (raw.model.type ?? "BPE") !== "BPE")
      return undefined;
    return { ...raw, model: { ...raw.model, vocab: scanner.result(merges), merges: [] } };
  } catch (error) {
    if (error instanceof Declined || error instanceof SyntaxError) return undefined;
    throw error;
  }
}
