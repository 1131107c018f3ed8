import { type EngineParts, matchedTokens, type StepsPlan } from "../compiled";
import { createWordModel } from "../models/word-models";
import { createSectionEngine } from "../sections";
import type { Engine } from "../tokenizer";
import { rememberingChunks } from "./chunk-cache";
import { rolesFor } from "./chunks";
import { createNormalizer, unicodeForms } from "./normalizers";
import { createPreTokenizer } from "./pre-tokenizers";

const maxRememberedWords = 200_000;
const maxRememberedLength = 64;

/** Runs the steps of a `tokenizer.json` one after another, and remembers the ids of words. */
export function createStepsEngine(plan: StepsPlan, parts: EngineParts): Engine {
  const { description, image, vocabulary } = parts;
  const preTokenize = createPreTokenizer(plan.preTokenizers);
  const model = createWordModel(plan.model, image, (token) => vocabulary.id(token), description.unknownId);
  const normalize = createNormalizer(plan.normalizers);
  const roleOf = rolesFor(plan, matchedTokens(description), { normalize, preTokenize });
  const startDiffers = plan.preTokenizers.some((step) => step.prepend_scheme === "first");
  // With chunks remembered, a unigram model seldom sees a word twice, and the other models are as quick as a look-up.
  const remembersWords = !roleOf || plan.model.type === "BPE";
  const remembered = new Map<string, number[]>();

  function idsOfWord(word: string): number[] {
    if (!remembersWords) return model(word);
    let ids = remembered.get(word);
    if (!ids) {
      ids = model(word);
      if (remembered.size === maxRememberedWords) remembered.clear();
      // A long slice keeps its whole text alive, so the key is a copy.
      if (word.length <= maxRememberedLength)
        remembered.set(word.length < 13 ? word : Buffer.from(word).toString(), ids);
    }
    return ids;
  }

  return createSectionEngine(parts, {
    form: plan.normalizers.find(({ type }) => unicodeForms.includes(type))?.type,
    normalize,
    withCache: roleOf && ((append) => rememberingChunks(append, roleOf, startDiffers)),
    append(ids, text, isFirst) {
      for (const word of preTokenize(text, isFirst)) for (const id of idsOfWord(word)) ids.push(id);
    },
  });
}
