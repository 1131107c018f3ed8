import { readFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../../contracts/errors";
import { bytesOf } from "../../../io/bytes";
import type { Image } from "../image";

/**
 * When a space is put before text, in the order of `Prefix` in assembly/tables.ts. A section is the text between
 * added tokens; "unless spaced" spares one that begins with a space.
 */
export const prefixes = ["never", "whole-text", "every-section", "unless-spaced", "first-unless-spaced"] as const;

type Address = number;
type Global = { value: number };

/** What assembly/index.ts exports. An address comes back signed. */
export interface Exports {
  reserve(size: number): Address;
  atLeast(region: Address, size: bigint): Address;
  useSplitter(pattern: number, rules: number, classes: Address): void;
  useTables(byteIds: Address, joins: Address, joinFilter: Address, tokenUnits: Address): void;
  usePairs(seeds: Address, seedsSize: number, slots: Address, slotsSize: number): void;
  useAddedTokens(table: Address, size: number): void;
  useWordPieces(
    trie: Address,
    size: number,
    continuing: number,
    unknownId: number,
    limit: number,
    foldsCase: boolean,
  ): void;
  startScanning(text: Address, ends: Address): void;
  scanInto(at: Address, bracket: number): void;
  scanTokens(): number;
  indexTokens(index: Address, numSlots: number, fromId: number, toId: number): void;
  scanMerges(records: Address): number;
  scanAt: Global;
  numTokens: Global;
  numMerges: Global;
  startSettling(records: Address, count: number, lengths: Address, numTokens: number, longest: number): Address;
  addSymbol(id: number): void;
  settle(from: number, to: number): void;
  keepUsed(records: Address, count: number): number;
  buildPairs(records: Address, count: number): void;
  noteJoins(records: Address, count: number, bytes: Address, ends: Address): void;
  addToken(start: Address, end: Address, token: number): void;
  startEngine(prefix: number, cacheBits: number, wholeWords: Address, size: number): void;
  hasUnstable(start: Address, end: Address): number;
  encodeText(start: Address, end: Address, want: number): number;
  encodePlain(start: Address, end: Address, isPrefixed: boolean): number;
  idsAt: Global;
  startsAt: Global;
  endsAt: Global;
  startRows(hasNormalizer: boolean): Address;
  measureRow(start: Address, end: Address): number;
  measureOutlined(outline: Address, turns: Address, out: Address, mayCut: boolean): number;
  answer(meaning: number): void;
  startCounting(): void;
  countWords(start: Address, end: Address): void;
  readCounts(counts: Address): void;
  numWords: Global;
  wordBytesAt: Global;
  wordEndsAt: Global;
  startWords(units: Address, text: Address, mostWords: number): Address;
  readWords(end: Address): number;
  findGrams(numWords: number, gramLength: number, seed: number): number;
  sketch(numGrams: number, numBands: number, bandSize: number, keys: Address): Address;
}

/** The compiled code and a memory. Both go to other threads without a copy. */
export interface Machine {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
}

const pageSize = 65536;

const modules = new Map<string, WebAssembly.Module>();

export function engineModule(assetsFolder: string): WebAssembly.Module {
  const module = modules.get(assetsFolder) ?? new WebAssembly.Module(readFileSync(join(assetsFolder, "engine.wasm")));
  modules.set(assetsFolder, module);
  return module;
}

export function newMemory(sizeInBytes = 0): WebAssembly.Memory {
  return new WebAssembly.Memory({ initial: Math.ceil(sizeInBytes / pageSize) + 1, maximum: 65536, shared: true });
}

/** One thread's instance, with views of the memory that follow its growth. */
export class Instance {
  readonly exports: Exports;
  private readonly memory: WebAssembly.Memory;
  private view = Buffer.alloc(0);
  private inputCapacity = 0;
  private lines = 0;
  /** Where `write` puts its input. */
  input = 0;

  constructor({ module, memory }: Machine) {
    this.memory = memory;
    this.exports = new WebAssembly.Instance(module, { env: { memory } }).exports as unknown as Exports;
  }

  /** The memory, at least as far as `end`. */
  private reaching(end: number): Buffer {
    if (end > this.view.length) this.view = Buffer.from(this.memory.buffer);
    return this.view;
  }

  bytes(address: Address, length: number): Uint8Array {
    return new Uint8Array(this.reaching((address >>> 0) + length).buffer, address >>> 0, length);
  }

  words(address: Address, length: number): Uint32Array {
    return new Uint32Array(this.reaching((address >>> 0) + length * 4).buffer, address >>> 0, length);
  }

  /** Copies a table into new memory. */
  place(table: ArrayBufferView): Address {
    const address = this.exports.reserve(table.byteLength) >>> 0;
    this.copyIn(bytesOf(table), address);
    return address;
  }

  /** Puts bytes, or a text, at `input`, and gives its end. */
  write(data: string | Uint8Array, encoding: "utf8" | "utf16le" = "utf8"): Address {
    const isText = typeof data === "string";
    const most = !isText ? data.length : data.length < 1e6 ? data.length * 3 : Buffer.byteLength(data, encoding);
    if (most >= this.inputCapacity) {
      this.inputCapacity = Math.ceil(most * 1.5) + pageSize;
      this.input = this.exports.reserve(this.inputCapacity) >>> 0;
    }
    const view = this.reaching(this.input + this.inputCapacity);
    if (isText) return this.input + view.write(data, this.input, most, encoding);
    return this.copyIn(data, this.input);
  }

  /** Puts lines, and a last line feed, where `write` does not touch them, and gives their start. */
  writeLines(bytes: Uint8Array): Address {
    this.lines = this.exports.atLeast(this.lines, BigInt(bytes.length + 1)) >>> 0;
    this.reaching(this.lines + bytes.length + 1)[this.copyIn(bytes, this.lines)] = 0x0a;
    return this.lines;
  }

  private copyIn(bytes: Uint8Array, address: Address): Address {
    const end = address + bytes.length;
    // `set` copies to shared memory a byte at a time unless both sides are aligned alike. `fill` is a plain memcpy.
    if (end > address) this.reaching(end).fill(bytes, address, end);
    return end;
  }
}

/** The engine traps when its 4 GB of addresses are used up. */
export function outOfMemory(error: unknown, message: string, fix: string): unknown {
  const isExhausted = error instanceof WebAssembly.RuntimeError && error.message === "unreachable";
  return isExhausted ? new InputError({ code: "too-large", message, fix }) : error;
}

/** Where a tokenizer's image lies in its memory. */
export const imageOffset = 1024;

/** A memory with room for an image, and that room. */
export function imageMemory(sizeInBytes: number): { memory: WebAssembly.Memory; bytes: Uint8Array } {
  const memory = newMemory(imageOffset + sizeInBytes);
  return { memory, bytes: new Uint8Array(memory.buffer, imageOffset, sizeInBytes) };
}

export function placeImage({ bytes }: Image): ReturnType<typeof imageMemory> {
  const room = imageMemory(bytes.length);
  room.bytes.set(bytes);
  return room;
}
