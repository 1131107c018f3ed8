import { specialId } from "../../encode/traits";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { cached, defineRule, quote } from "../rule";

/** Byte-level tokenizers name their end token as the unknown one, and never need it. */
const unknownIdOf = cached((tokenizer: Tokenizer) => {
  const { unknownId: id } = tokenizer;
  return id === specialId(tokenizer, "bos_token") || id === specialId(tokenizer, "eos_token") ? undefined : id;
});

export default defineRule({
  code: "unknown-token",
  rank: 140,
  severity: "warning",
  summary: "The tokenizer cannot spell part of the text",
  why: "The model sees, and learns to write, the unknown token in its place.",
  fix: "Use a tokenizer that covers the text, or drop the row.",
  encoded({ example, passages, encoded, model: { tokenizer } }, report) {
    const unknownId = unknownIdOf(tokenizer);
    // Ids from elsewhere are not the built-in tokenizer's, so it can say nothing of them.
    if (example.kind === "tokenized" && !tokenizer.info.built_in) {
      const place = { field: "input_ids" } as const;
      const id = example.inputIds.find((id) => id === unknownId || tokenizer.idToToken(id) === undefined);
      const why = "The ids come from another tokenizer.";
      if (id === undefined) return;
      if (id !== unknownId)
        report({
          what: `The id ${id} is not in the vocabulary.`,
          cause: "An id is not in the vocabulary.",
          why,
          severity: "error",
          place,
        });
      else if (id !== specialId(tokenizer, "pad_token")) report({ what: "The ids hold the unknown token.", place });
    }
    if (unknownId === undefined || !encoded.ids.includes(unknownId)) return;
    const spelling = tokenizer.idToToken(unknownId) ?? "";
    const isUnknown = (text: string): boolean => tokenizer.encode(text).includes(unknownId);
    for (const passage of passages) {
      // The token written out is another finding.
      const text = passage.text.replaceAll(spelling, " ");
      if (!isUnknown(text)) continue;
      const character = [...new Set(text)].find(isUnknown);
      const shown = character === undefined ? "Part of the text" : quote(character);
      report({ what: `${shown} becomes ${quote(spelling)}.`, place: passage.place });
      return;
    }
  },
});
