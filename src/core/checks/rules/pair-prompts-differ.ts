import { differingPromptTurn } from "../../comparisons/prompts";
import { defineRule } from "../rule";

export default defineRule({
  code: "pair-prompts-differ",
  rank: 215,
  severity: "error",
  summary: "The chosen and the rejected answer have different prompts",
  why: "The pair compares answers to different questions, so it teaches no preference.",
  fix: "Give both sides the same prompt, or drop the pair.",
  record({ record }, report) {
    const turn = differingPromptTurn(record);
    if (turn !== undefined)
      report({
        what: `The two sides differ in turn ${turn + 1}, before either has answered differently.`,
        place: { turn },
        side: "rejected",
      });
  },
});
