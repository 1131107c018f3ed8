import type { Tables } from "../image";
import type { Step, TokenizerJson } from "../tokenizer-json";
import { rangesOf } from "../unicode/classes";
import { bertClassTable } from "./classes";
import { addedTokenTable } from "./tables";
import { Instance, newMemory } from "./wasm";

/** What the WebAssembly engine needs beside the trie, or nothing if the steps are not BERT's. */
export function bertTables(
  { model, normalizers, preTokenizers }: TokenizerJson,
  added: TokenizerJson["addedTokens"],
  module: WebAssembly.Module,
): Tables | undefined {
  const steps = [...normalizers, ...preTokenizers].map(({ type }) => type).join();
  if (model.type !== "WordPiece" || steps !== "BertNormalizer,BertPreTokenizer") return undefined;
  if (!normalizers[0].clean_text || added.some((token) => token.normalized)) return undefined;
  const instance = new Instance({ module, memory: newMemory() });
  return {
    classes: bertClassTable(normalizers[0].handle_chinese_chars === true, changedBy(normalizers[0])),
    addedTokens: addedTokenTable(
      instance,
      { kind: "fast", pattern: "bert", prefix: "never", normalizer: "none" },
      added,
    ),
    wholeWords: new Uint8Array(),
  };
}

/** All the characters that the normalizer may change. Beyond the first plane only emoji are told from them. */
function changedBy({ lowercase, strip_accents }: Step): [start: number, end: number][] {
  const ranges = [...rangesOf("bertControl"), ...(lowercase ? rangesOf("hasLowercase") : [])];
  if (strip_accents ?? lowercase) {
    ranges.push(...rangesOf("bertAccent"), ...rangesOf("unstableInNfc"), [0x10000, 0x1f000], [0x1fb00, 0x40000]);
    for (let code = 0x80; code < 0x10000; code++) {
      const character = String.fromCharCode(code);
      if (character.normalize("NFD") !== character) ranges.push([code, code + 1]);
    }
  }
  return ranges;
}
