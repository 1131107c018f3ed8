import { defineRule } from "../rule";

export default defineRule({
  code: "lone-surrogate",
  rank: 85,
  severity: "error",
  summary: "The row holds half of a character",
  why: "Python cannot encode it, so the tokenizer fails on the row.",
  fix: "Mend the text; it was probably cut inside an emoji.",
  example({ passages, warnings }, report) {
    if (!warnings.some(({ code }) => code === "lone-surrogate")) return;
    const place = passages.find(({ text }) => !text.isWellFormed())?.place;
    report({ what: "The text holds half of a surrogate pair.", place });
  },
});
