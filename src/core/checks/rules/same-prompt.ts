import { defineRule } from "../rule";

export default defineRule({
  code: "same-prompt",
  rank: 260,
  severity: "warning",
  summary: "The row has the prompt of an earlier one",
  why: "The prompt weighs more, its answers may disagree, and it leaks across a train/test split.",
  fix: "Keep the best answer, unless several are meant.",
  repeat: (earlier) => `The row has the same prompt as ${earlier}.`,
});
