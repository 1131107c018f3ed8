import type { EngineParts, StepsPlan } from "../compiled";
import { nodeOf, trieIn } from "../models/trie";
import { createSectionEngine } from "../sections";
import { createStepsEngine } from "../steps/engine";
import { createNormalizer } from "../steps/normalizers";
import type { Engine } from "../tokenizer";
import { instanceFor, textTooLong, want } from "./engine";
import type { Machine } from "./wasm";

/** A text goes to WebAssembly whole unless the normalizer changes more of it than ASCII. Spans come from the steps. */
export function createBertEngine(plan: StepsPlan, machine: Machine, parts: EngineParts): Engine {
  const { model, normalizers } = plan;
  const instance = instanceFor({ pattern: "bert", prefix: "never" }, machine, parts, (exports, locate) =>
    exports.useWordPieces(
      ...locate("trie"),
      nodeOf(trieIn(parts.image), model.continuing_subword_prefix ?? "##"),
      parts.description.unknownId ?? 0,
      Math.min(model.max_input_chars_per_word ?? 100, 2 ** 31),
      normalizers[0].lowercase === true,
    ),
  );
  const { exports } = instance;
  const idsOf = (count: number): Uint32Array => instance.words(exports.idsAt.value, count);

  /** The number of ids, or less than 0 for a text that needs sections. */
  function run(text: string, wanted: number): number {
    try {
      const end = instance.write(text);
      return exports.hasUnstable(instance.input, end) ? -1 : exports.encodeText(instance.input, end, wanted);
    } catch (error) {
      throw textTooLong(error);
    }
  }

  const normalize = createNormalizer(normalizers);
  const inSections = createSectionEngine(parts, {
    normalize: (text) => text.replace(/[\u0080-\uffff]+/g, normalize),
    append(ids, text) {
      const end = instance.write(text);
      const found = idsOf(exports.encodePlain(instance.input, end, false));
      for (let index = 0; index < found.length; index++) ids.push(found[index]);
    },
  });
  let bySteps: Engine | undefined;

  return {
    wasm: { instance, hasNormalizer: true },
    count(text) {
      const count = run(text, want.count);
      return count < 0 ? inSections.count(text) : count;
    },
    encode(text) {
      const count = run(text, want.ids);
      return count < 0 ? inSections.encode(text) : idsOf(count).slice();
    },
    encodeWithSpans(text) {
      bySteps ??= createStepsEngine(plan, parts);
      return bySteps.encodeWithSpans(text);
    },
  };
}
