import { defineRule, quote } from "../rule";

export default defineRule({
  code: "missing-eos",
  rank: 150,
  severity: "error",
  summary: "No end token is under the loss",
  why: "The model never learns to stop.",
  fix: "End each answer with the end-of-turn token, under the loss.",
  model({ tokenizer, traits }, report, kind) {
    if ((kind === "text" || kind === "completion") && tokenizer.config.specialTokens.eos_token === undefined)
      report({
        what: "The tokenizer has no eos_token to end a row with.",
        fix: "Set eos_token in tokenizer_config.json.",
      });
    if (kind !== "conversation" || !traits?.ending) return;
    const { text, id, isTrained } = traits.ending;
    if (id === undefined) {
      report({
        what: /\S/.test(text)
          ? `The template ends an answer with ${quote(text)}, which is no special token of this tokenizer.`
          : "The template writes no end token after the last answer.",
        fix: "Write eos_token after each answer in the template, or use the tokenizer that the template was made for.",
      });
    } else if (!isTrained) {
      const what = `The template ends an answer with ${quote(tokenizer.idToToken(id) ?? "")}, but outside the loss.`;
      report({ what, fix: "Move it inside the template's generation block." });
    }
  },
  encoded({ example, encoded, model: { tokenizer } }, report) {
    const { stopIds } = tokenizer.config;
    if (example.kind !== "tokenized" || tokenizer.info.built_in || stopIds.length === 0) return;
    const { ids, mask } = encoded;
    if (!mask?.includes(1) || ids.some((id, index) => mask[index] === 1 && stopIds.includes(id))) return;
    const isMasked = ids.some((id) => stopIds.includes(id));
    const what = isMasked ? "Each end token has the label -100." : "The ids hold no end token.";
    report({ what, cause: what, place: { field: "input_ids" } });
  },
});
