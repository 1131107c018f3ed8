import { isUtf8 } from "node:buffer";
import { AddedTokenFinder } from "../added-tokens";
import { byteOfCharacter, characterOfByte, fallbackByte, fallbackToken } from "../byte-spelling";
import type { FastPlan } from "../compiled";
import type { Tables } from "../image";
import type { AddedTokenRule } from "../tokenizer-json";
import { rangesOf } from "../unicode/classes";
import { classTable } from "./classes";
import { normalizerOf } from "./normalize";
import type { BytePairModel } from "./recognize";
import { splitters } from "./splitters";
import { usedMerges } from "./used-merges";
import { Instance, newMemory } from "./wasm";

// Known also to the files in assembly/ that use them.
const missingByte = 0xffffffff;
const character = 0x1fffff;
const hasRules = 0x80000000;
const longestRemembered = 127;

/** The cache is seeded with these each time that it is cleared. */
const maxWholeWords = 50_000;

/** Token `id` stands for `bytes[ends[id], ends[id + 1])`. */
interface TokenBytes {
  bytes: Uint8Array;
  ends: Uint32Array;
}

/** The fast engine's tables, or nothing if the vocabulary is of a kind that it cannot serve. */
export function fastTables(
  model: BytePairModel,
  added: AddedTokenRule[],
  module: WebAssembly.Module,
): Tables | undefined {
  const { plan } = model;
  const isSentencePiece = plan.pattern === "sentencepiece";
  const byteIds = byteIdsOf(model);
  const dropsBytes = byteIds.some((id, byte) => id === missingByte && byte < 0xf5 && byte !== 0xc0 && byte !== 0xc1);
  if (dropsBytes && model.hasUnknown) return undefined;

  const instance = new Instance({ module, memory: newMemory() });
  const { exports } = instance;
  const spelled = isSentencePiece ? pieceBytes(model.tokens) : byteLevelBytes(model.tokens);
  const bytesAt = instance.place(spelled.bytes);
  const [joins, joinFilter] = [2 ** 17, 2 ** 17].map((size) => instance.bytes(exports.reserve(size), size));
  exports.useTables(0, joins.byteOffset, joinFilter.byteOffset, 0);

  const characters = isSentencePiece ? characterRecords(model.tokens) : [];
  const symbols = [...byteIds.filter((id) => id !== missingByte), ...characters.filter((_, at) => at % 4 === 2)];
  const { merges, isMade } = usedMerges(instance, model.merges, model.tokens, symbols);
  const used = new Uint32Array(merges.length + characters.length);
  used.set(merges);
  used.set(characters, merges.length);
  const usedAt = instance.place(used);
  const pairs = buildPairs(instance, usedAt, used.length / 4);
  exports.noteJoins(usedAt, used.length / 4, bytesAt, instance.place(spelled.ends));
  // The neighbours of a dropped byte merge across it, so no cut is safe.
  if (dropsBytes) for (const table of [joins, joinFilter]) table.fill(0xff);

  const unmerged: number[] = [];
  for (let id = 0; model.ignoresMerges && id < model.tokens.length; id++)
    if (!isMade(id) && spelled.ends[id] < spelled.ends[id + 1]) unmerged.push(id);
  const wholeWords = wholeWordTable(unmerged, spelled);
  return (
    wholeWords && {
      ...pairs,
      byteIds,
      joins,
      joinFilter,
      wholeWords,
      classes: classTable(
        splitters[plan.pattern].classes,
        isSentencePiece ? [[0x2581, 0x2582]] : plan.normalizer === "nfc" ? rangesOf("unstableInNfc") : [],
      ),
      tokenUnits: tokenUnitsOf(spelled, added),
      addedTokens: addedTokenTable(instance, plan, added),
    }
  );
}

function byteIdsOf({ plan, idOf }: BytePairModel): Uint32Array {
  return Uint32Array.from(characterOfByte, (spelling, byte) => {
    if (plan.pattern !== "sentencepiece") return idOf(spelling) ?? missingByte;
    const own = byte < 0x80 ? idOf(byte === 0x20 ? "▁" : String.fromCharCode(byte)) : undefined;
    return own ?? idOf(fallbackToken(byte)) ?? missingByte;
  });
}

/** A token that is not spelled in bytes gets none, since no text can merge into it. */
function byteLevelBytes(tokens: string[]): TokenBytes {
  const bytes = new Uint8Array(tokens.reduce((size, token) => size + token.length, 0));
  const ends = new Uint32Array(tokens.length + 1);
  for (let id = 0; id < tokens.length; id++) {
    const token = tokens[id] ?? "";
    let signs = 0;
    for (let index = 0; index < token.length; index++) {
      const byte = byteOfCharacter[token.charCodeAt(index)] ?? -1;
      bytes[ends[id] + index] = byte;
      signs |= byte;
    }
    ends[id + 1] = ends[id] + (signs < 0 ? 0 : token.length);
  }
  return { bytes, ends };
}

function pieceBytes(tokens: string[]): TokenBytes {
  // To encode each token alone would take several times as long.
  const bytes = Buffer.alloc(tokens.reduce((size, token) => size + token.length * 3, 0));
  const ends = new Uint32Array(tokens.length + 1);
  for (let id = 0, end = 0; id < tokens.length; ends[++id] = end) {
    const token = tokens[id] ?? "";
    const byte = fallbackByte(token);
    if (byte !== undefined) bytes[end++] = byte;
    for (let index = 0; byte === undefined && index < token.length; index++) {
      const unit = token.charCodeAt(index);
      if (unit < 0x80 || unit === 0x2581) bytes[end++] = unit < 0x80 ? unit : 0x20;
      else if (unit >> 11 === 0xd800 >> 11) end += bytes.write(token.slice(index, ++index + 1), end);
      else {
        if (unit >= 0x800) bytes[end++] = 0xe0 | (unit >> 12);
        bytes[end++] = unit >= 0x800 ? 0x80 | ((unit >> 6) & 63) : 0xc0 | (unit >> 6);
        bytes[end++] = 0x80 | (unit & 63);
      }
    }
  }
  return { bytes, ends };
}

/** The table of pairs also finds the token of each character beyond ASCII. */
function characterRecords(tokens: string[]): number[] {
  const records: number[] = [];
  tokens.forEach((token, id) => {
    const code = token.length > 2 ? 0 : (token.codePointAt(0) ?? 0);
    if (code >= 0x80 && token.length === (code > 0xffff ? 2 : 1)) records.push(character, code, id, 0);
  });
  return records;
}

function buildPairs(instance: Instance, recordsAt: number, count: number): Tables {
  const { exports } = instance;
  const sizes = [Math.ceil(count / 2.5 + 1) * 4, Math.ceil(count * 1.2 + 64) * 12];
  const [pairSeeds, pairSlots] = sizes.map((size) => instance.bytes(exports.reserve(size), size));
  exports.usePairs(pairSeeds.byteOffset, pairSeeds.length, pairSlots.byteOffset, pairSlots.length);
  exports.buildPairs(recordsAt, count);
  return { pairSeeds, pairSlots };
}

/** The tokens that `ignore_merges` gives for a whole piece and merging does not. */
function wholeWordTable(ids: number[], { bytes, ends }: TokenBytes): Uint8Array | undefined {
  const words = ids
    .map((id) => ({ id, word: bytes.subarray(ends[id], ends[id + 1]) }))
    .filter(({ word }) => isUtf8(word));
  if (words.length > maxWholeWords || words.some(({ word }) => word.length > longestRemembered)) return undefined;
  return Buffer.concat(words.flatMap(({ id, word }) => [Uint8Array.of(id, id >> 8, id >> 16, 0, word.length), word]));
}

/** For each token: the UTF-16 units that begin in it times 8, the width of the last times 2, and 1 if it begins inside one. */
function tokenUnitsOf({ bytes, ends }: TokenBytes, added: AddedTokenRule[]): Uint32Array {
  const table = new Uint32Array(ends.length + added.length);
  for (let id = 0; id + 1 < ends.length; id++) {
    let units = 0;
    let width = 0;
    for (let at = ends[id]; at < ends[id + 1]; at++) {
      if (bytes[at] >> 6 === 2) continue;
      width = bytes[at] >= 0xf0 ? 2 : 1;
      units += width;
    }
    table[id] = units * 8 + width * 2 + Number(bytes[ends[id]] >> 6 === 2);
  }
  for (const { id, content } of added) table[id] = content.length * 8;
  return table;
}

export function addedTokenTable(instance: Instance, plan: FastPlan, added: AddedTokenRule[]): Uint8Array {
  const isModel = plan.normalizer === "model";
  const tokens = isModel ? added.filter(({ special }) => !special) : added;
  const normalize = normalizerOf(plan);
  const raw = tokens.filter((token) => !token.normalized);
  const rawFinder = new AddedTokenFinder(raw.length < tokens.length ? raw : []);
  const rawStarts = new Set(raw.map(({ content }) => content[0]));
  // Rust looks for the raw tokens first and for the others in what is left, which matters only where they overlap.
  const needsSecondPass = ({ content }: AddedTokenRule): boolean =>
    normalize(content) !== content ||
    rawFinder.tokenAt(content, 0) !== undefined ||
    content.split("").some((unit, index) => index > 0 && rawStarts.has(unit));
  const entries = tokens.map((token) => ({
    text: isModel || token.normalized ? normalizerOf({ ...plan, prefix: "never" })(token.content) : token.content,
    value: token.id + 1,
    isRuled: token.lstrip || token.rstrip || token.single_word || (token.normalized && needsSecondPass(token)),
  }));

  const { exports } = instance;
  const nodes = entries.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
  const size = 16 + 8 * 2 ** Math.ceil(Math.log2(nodes * 1.25 + 2));
  const table = instance.bytes(exports.reserve(size), size);
  exports.useAddedTokens(table.byteOffset, size);
  for (const { text, value, isRuled } of entries) {
    const end = instance.write(text);
    exports.addToken(instance.input, end, isRuled ? value + hasRules : value);
  }
  return table;
}
