import type { EngineParts, FastPlan } from "../compiled";
import { wordsOf } from "../image";
import { createSectionEngine } from "../sections";
import type { Engine } from "../tokenizer";
import { normalizerOf, unmarked } from "./normalize";
import { splitsAfterLines, useSplitter } from "./splitters";
import { type Exports, Instance, imageOffset, type Machine, outOfMemory, placeImage, prefixes } from "./wasm";

/** `Want` in assembly/text.ts. */
export const want = { count: 0, ids: 1, spans: 2 };

/** Memory is never given back, so a thread starts one instance on each, however many tokenizers it asks for. */
const started = new WeakMap<WebAssembly.Memory, Instance>();

/** Where a table lies in the memory, and its size in bytes. */
type Locate = (name: string) => [at: number, size: number];

/** This thread's instance over the tokenizer's shared tables. `useModel` gives it those of the model. */
export function instanceFor(
  plan: Pick<FastPlan, "pattern" | "prefix">,
  machine: Machine,
  { image }: Pick<EngineParts, "image">,
  useModel: (exports: Exports, locate: Locate) => void,
): Instance {
  const known = started.get(machine.memory);
  if (known) return known;
  const usedInBytes = machine.memory.buffer.byteLength;
  // One memory has addresses for well over a hundred threads. Any more get a copy of the tables.
  const memory = usedInBytes < 3e9 ? machine.memory : placeImage(image).memory;
  const instance = new Instance({ module: machine.module, memory });
  const { exports } = instance;
  const locate: Locate = (name) => [imageOffset + image.layout[name][0], image.layout[name][1]];
  useSplitter(exports, plan.pattern, locate("classes")[0]);
  useModel(exports, locate);
  exports.useAddedTokens(...locate("addedTokens"));
  exports.startEngine(prefixes.indexOf(plan.prefix), usedInBytes < 5e8 ? 20 : 19, ...locate("wholeWords"));
  started.set(machine.memory, instance);
  return instance;
}

function useMerges(exports: Exports, locate: Locate): void {
  const at = (name: string): number => locate(name)[0];
  exports.useTables(at("byteIds"), at("joins"), at("joinFilter"), at("tokenUnits"));
  exports.usePairs(...locate("pairSeeds"), ...locate("pairSlots"));
}

export const textTooLong = (error: unknown): unknown =>
  outOfMemory(error, "A text is too long to tokenize in one piece.", "Split it into rows of under 100 MB.");

/**
 * Nearly every text goes to WebAssembly whole. The few that the normalizer changes, or that hold an added token with
 * rules, are cut into sections here first.
 */
export function createFastEngine(plan: FastPlan, machine: Machine, parts: EngineParts): Engine {
  const instance = instanceFor(plan, machine, parts, useMerges);
  const { exports } = instance;
  const isSentencePiece = plan.pattern === "sentencepiece";
  const hasNormalizer = isSentencePiece || plan.normalizer === "nfc";
  const idsOf = (count: number): Uint32Array => instance.words(exports.idsAt.value, count);

  /** The number of ids, or less than 0 for a text that needs sections. */
  function run(text: string, wanted: number): number {
    try {
      const end = instance.write(plan.normalizer === "model" ? unmarked(text) : text);
      const isAscii = end - instance.input === text.length;
      if (!isAscii && hasNormalizer && exports.hasUnstable(instance.input, end)) {
        if (isSentencePiece || text.normalize("NFC") !== text) return -1;
      }
      return exports.encodeText(instance.input, end, wanted);
    } catch (error) {
      throw textTooLong(error);
    }
  }

  let sectionEngine: Engine | undefined;
  function inSections(): Engine {
    const byteIds = wordsOf(parts.image, "byteIds");
    sectionEngine ??= createSectionEngine(parts, {
      form: plan.normalizer === "nfc" ? "NFC" : undefined,
      isDropped: (byte) => byteIds[byte] === 0xffffffff,
      normalize: normalizerOf(plan),
      append(ids, section, isFirst) {
        const text = isSentencePiece ? unmarked(section) : section;
        const mayPrefix = plan.prefix === "unless-spaced" || (plan.prefix === "first-unless-spaced" && isFirst);
        const end = instance.write(text);
        for (const id of idsOf(exports.encodePlain(instance.input, end, mayPrefix && text[0] !== " "))) ids.push(id);
      },
    });
    return sectionEngine;
  }

  return {
    wasm: { instance, hasNormalizer, splitsAfterLines: splitsAfterLines(plan.pattern) },
    count(text) {
      const count = run(text, want.count);
      return count < 0 ? inSections().count(text) : count;
    },
    encode(text) {
      const count = run(text, want.ids);
      return count < 0 ? inSections().encode(text) : idsOf(count).slice();
    },
    encodeInPlace(text) {
      const count = run(text, want.ids);
      return count < 0 ? inSections().encode(text) : idsOf(count);
    },
    encodeWithSpans(text, spansInPlace) {
      const count = run(text, want.spans);
      if (count < 0) return inSections().encodeWithSpans(text);
      const starts = instance.words(exports.startsAt.value, count);
      const ends = instance.words(exports.endsAt.value, count);
      // Spans are sums of the tokens' lengths, which fall short where the vocabulary lacks a byte.
      if ((ends.at(-1) ?? 0) !== text.length) return inSections().encodeWithSpans(text);
      if (spansInPlace) return { ids: idsOf(count).slice(), spans: { starts, ends } };
      // One buffer for the three, since to allocate one costs as much as to tokenize a line.
      const all = new Uint32Array(count * 3);
      all.set(idsOf(count));
      all.set(starts, count);
      all.set(ends, count * 2);
      return {
        ids: all.subarray(0, count),
        spans: { starts: all.subarray(count, count * 2), ends: all.subarray(count * 2) },
      };
    },
  };
}
