// Reads a BPE model's vocabulary and merges straight from the bytes of its tokenizer.json, with assembly/scan.ts, since
// to make a string and an object's key of each takes most of a first load. It declines any file that is not as Rust
// writes it. `JSON.parse` with `interpretFile` is its obvious twin.
import { isUtf8 } from "node:buffer";
import { Instance, newMemory } from "./fast/wasm";
import { type RawFile, Scanned } from "./tokenizer-json";
import { numIndexSlots } from "./vocabulary";

/** `Status` in assembly/scan.ts. */
const [GOES_ON, DONE] = [1, 2];
const BATCH = 1024;
/** Six times as many addresses are reserved. */
const LARGEST_IN_BYTES = 2 ** 27;
const STAND_IN = "read from the bytes";

function finishes(batch: () => number): boolean {
  let status = GOES_ON;
  while (status === GOES_ON) status = batch();
  return status === DONE;
}

/** Past the colon after the next such key, or -1. */
function valueOfKey(bytes: Buffer, key: string, from: number): number {
  const quoted = `"${key}":`;
  const found = bytes.indexOf(quoted, from);
  return found < 0 ? found : found + quoted.length;
}

/** The file with a `Scanned` in place of its vocabulary and merges, or nothing. */
export function scanTokenizerJson(file: Uint8Array, module: WebAssembly.Module): RawFile | undefined {
  const bytes = Buffer.from(file.buffer, file.byteOffset, file.length);
  const vocabStart = valueOfKey(bytes, "vocab", 0);
  if (vocabStart < 0 || bytes.length > LARGEST_IN_BYTES || !isUtf8(bytes)) return undefined;
  const instance = new Instance({ module, memory: newMemory() });
  const { exports } = instance;
  const fileAt = instance.place(bytes);
  const [textAt, endsAt, recordsAt] = [2, 1, 3].map((times) => exports.reserve(bytes.length * times));

  exports.startScanning(textAt, endsAt);
  exports.scanInto(fileAt + vocabStart, "{".charCodeAt(0));
  if (!finishes(exports.scanTokens)) return undefined;
  const vocabEnd = exports.scanAt.value - fileAt;
  const numTokens = exports.numTokens.value;
  const numSlots = numIndexSlots(numTokens);
  const indexAt = exports.reserve(numSlots * 4);
  for (let id = 0; id < numTokens; id += BATCH)
    exports.indexTokens(indexAt, numSlots, id, Math.min(id + BATCH, numTokens));

  const mergesStart = valueOfKey(bytes, "merges", vocabEnd);
  if (mergesStart < 0) return undefined;
  exports.scanInto(fileAt + mergesStart, "[".charCodeAt(0));
  if (!finishes(() => exports.scanMerges(recordsAt))) return undefined;
  const raw = parseAround([
    bytes.subarray(0, vocabStart),
    bytes.subarray(vocabEnd, mergesStart),
    bytes.subarray(exports.scanAt.value - fileAt),
  ]);
  if (!raw) return undefined;

  const tokenEnds = instance.words(endsAt, numTokens + 1);
  const { buffer } = instance.bytes(textAt, tokenEnds[numTokens]);
  const tables = {
    tokenText: Buffer.from(buffer, textAt, tokenEnds[numTokens]),
    tokenEnds,
    tokenIndex: instance.words(indexAt, numSlots),
  };
  const tokens = sliced(tables.tokenText.toString("utf16le"), tokenEnds);
  const vocab = new Scanned(tokens, tables, instance.words(recordsAt, exports.numMerges.value * 4));
  return { ...raw, model: { ...raw.model, type: "BPE", vocab, merges: [] } };
}

/** The rest of the file, if it is JSON in which the two gaps are a BPE model's vocabulary and merges. */
function parseAround(parts: Uint8Array[]): RawFile | undefined {
  try {
    const raw = JSON.parse(parts.map((part) => new TextDecoder().decode(part)).join(JSON.stringify(STAND_IN)));
    const { vocab, merges, type = "BPE" } = raw.model;
    return vocab === STAND_IN && merges === STAND_IN && type === "BPE" ? raw : undefined;
  } catch {
    return undefined;
  }
}

function sliced(text: string, endsInBytes: Uint32Array): string[] {
  const tokens = new Array<string>(endsInBytes.length - 1);
  for (let id = 0; id < tokens.length; id++) tokens[id] = text.slice(endsInBytes[id] >> 1, endsInBytes[id + 1] >> 1);
  return tokens;
}
