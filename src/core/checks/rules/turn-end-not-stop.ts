import { defineRule, quote } from "../rule";

export default defineRule({
  code: "turn-end-not-stop",
  rank: 160,
  severity: "warning",
  summary: "The token that ends a turn does not stop generation",
  why: "The served model runs on past its answer.",
  fix: "Make it the eos_token, or add its id to eos_token_id in generation_config.json.",
  model({ tokenizer, traits }, report, kind) {
    const { id, isTrained, stopsGeneration } = traits?.ending ?? {};
    if (kind !== "conversation" || id === undefined || !isTrained || stopsGeneration) return;
    const nameOf = (id: number): string => quote(tokenizer.idToToken(id) ?? String(id));
    const { generateStop, stopIds } = tokenizer.config;
    const stops = (generateStop?.ids ?? stopIds).map(nameOf).join(" and ");
    report({
      what: `Answers end in ${nameOf(id)} (id ${id}), but generation stops ${stops ? `only at ${stops}` : "at no token"}.`,
      fix:
        generateStop &&
        `Add ${id} to eos_token_id in ${generateStop.file}: generate reads that, and not the tokenizer.`,
    });
  },
});
