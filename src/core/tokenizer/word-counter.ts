import { classTable } from "./fast/classes";
import { useSplitter } from "./fast/splitters";
import { engineModule, Instance, newMemory, outOfMemory } from "./fast/wasm";
import type { splitPatterns } from "./patterns";

/** Word `i` is `bytes[ends[i - 1] ?? 0, ends[i])`, in UTF-8. Words come in the order in which they were first seen. */
export interface Words {
  bytes: Uint8Array;
  ends: Uint32Array;
  counts: Float64Array;
}

export interface WordCounter {
  /** Takes a text, or valid UTF-8. Added tokens are not looked for, and no space is put first. */
  add(text: string | Uint8Array): void;
  numWords(): number;
  /** A copy of what has been counted so far. */
  words(): Words;
}

/** Counts the pieces that a split pattern makes. Its memory follows the number of distinct pieces. */
export function createWordCounter(pattern: keyof typeof splitPatterns, folders: { assetsFolder: string }): WordCounter {
  const instance = new Instance({ module: engineModule(folders.assetsFolder), memory: newMemory() });
  const { exports } = instance;
  useSplitter(exports, pattern, instance.place(classTable()));
  exports.startCounting();
  return {
    add(text) {
      try {
        const end = instance.write(text);
        exports.countWords(instance.input, end);
      } catch (error) {
        throw outOfMemory(error, "The data has too many distinct words to count at once.", "Train on a part of it.");
      }
    },
    numWords: () => exports.numWords.value,
    words() {
      const count = exports.numWords.value;
      const ends = instance.words(exports.wordEndsAt.value + 4, count).slice();
      const counts = exports.reserve(count * 8);
      exports.readCounts(counts);
      return {
        bytes: instance.bytes(exports.wordBytesAt.value, ends.at(-1) ?? 0).slice(),
        ends,
        counts: new Float64Array(instance.bytes(counts, count * 8).slice().buffer),
      };
    },
  };
}
