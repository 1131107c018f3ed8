import { defineRule, quote } from "../rule";

export default defineRule({
  code: "pad-is-eos",
  rank: 110,
  severity: "warning",
  summary: "The padding token is the end token",
  why: "A collator that masks padding by id masks the end token too, and the model never learns to stop.",
  fix: "Set pad_token to an unused token, or use a collator that masks by position.",
  model({ tokenizer }, report) {
    const { eos_token: eos, pad_token: pad } = tokenizer.config.specialTokens;
    if (eos !== undefined && eos === pad && !tokenizer.info.built_in)
      report({ what: `${quote(eos)} is both pad_token and eos_token.` });
  },
});
