import { isUtf8 } from "node:buffer";
import { AddedTokenFinder } from "../added-tokens";
import { byteOfCharacter, characterOfByte, fallbackByte, fallbackToken } from "../byte-spelling";
import type { FastPlan } from "../compiled";
import type { Tables } from "../image";
import type { AddedTokenRule } from "../tokenizer-json";
import { rangesOf } from "../unicode/classes";
import { classTable } from "./classes";
import { normalizerOf, unmarked } from "./normalize";
import type { BytePairModel } from "./recognize";
import { splitters, useSplitter } from "./splitters";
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
  useSplitter(exports, plan.pattern, 0);
  exports.useTables(instance.place(byteIds), joins.byteOffset, joinFilter.byteOffset, 0);
  exports.startMerging();

  const records = isSentencePiece ? withCharacters(model) : model.merges;
  const allPairs = buildPairs(instance, records);
  // Wherever a token is made, its last merge is the one that its bytes alone end with. The others never apply.
  const usedRanks = new Uint8Array(model.numRanks);
  const unmerged: number[] = [];
  for (let id = 0; id < model.tokens.length; id++) {
    if (spelled.ends[id] === spelled.ends[id + 1]) continue;
    const rank = exports.rankOfToken(bytesAt + spelled.ends[id], bytesAt + spelled.ends[id + 1], id);
    if (rank === -1) unmerged.push(id);
    else if (rank >= 0) usedRanks[rank] = 1;
  }
  const used = keepRecords(records, (at) => records[at] === character || usedRanks[records[at + 3]] === 1);
  const pairs = used.length === records.length ? allPairs : buildPairs(instance, used);
  exports.noteJoins(instance.place(used), used.length / 4, bytesAt, instance.place(spelled.ends));
  // The neighbours of a dropped byte merge across it, so no cut is safe.
  if (dropsBytes) for (const table of [joins, joinFilter]) table.fill(0xff);

  const wholeWords = wholeWordTable(model.ignoresMerges ? unmerged : [], spelled);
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
  const bytes = Buffer.alloc(tokens.reduce((size, token) => size + token.length * 3, 0));
  const ends = new Uint32Array(tokens.length + 1);
  for (let id = 0; id < tokens.length; id++) {
    const token = tokens[id] ?? "";
    const byte = fallbackByte(token);
    ends[id + 1] =
      byte === undefined ? ends[id] + bytes.write(unmarked(token), ends[id]) : bytes.writeUInt8(byte, ends[id]);
  }
  return { bytes, ends };
}

/** The table of pairs also finds the token of each character beyond ASCII. */
function withCharacters({ tokens, merges }: BytePairModel): Uint32Array {
  const characters: number[] = [];
  tokens.forEach((token, id) => {
    const code = token.codePointAt(0) ?? 0;
    if (code >= 0x80 && token.length === (code > 0xffff ? 2 : 1)) characters.push(character, code, id, 0);
  });
  const records = new Uint32Array(merges.length + characters.length);
  records.set(merges);
  records.set(characters, merges.length);
  return records;
}

function keepRecords(records: Uint32Array, keeps: (at: number) => boolean): Uint32Array {
  const kept = new Uint32Array(records.length);
  let length = 0;
  for (let at = 0; at < records.length; at += 4) {
    if (keeps(at)) for (let field = 0; field < 4; field++) kept[length++] = records[at + field];
  }
  return kept.subarray(0, length);
}

/** Also makes the instance use them. */
function buildPairs(instance: Instance, records: Uint32Array): Tables {
  const { exports } = instance;
  const count = records.length / 4;
  const sizes = [Math.ceil(count / 2.5 + 1) * 4, Math.ceil(count * 1.2 + 64) * 12];
  const [pairSeeds, pairSlots] = sizes.map((size) => instance.bytes(exports.reserve(size), size));
  exports.usePairs(pairSeeds.byteOffset, pairSeeds.length, pairSlots.byteOffset, pairSlots.length);
  exports.buildPairs(instance.place(records), count);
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
