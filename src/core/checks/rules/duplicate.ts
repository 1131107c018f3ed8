import { defineRule } from "../rule";

export default defineRule({
  code: "duplicate",
  rank: 240,
  severity: "warning",
  summary: "The row repeats an earlier one",
  why: "Repeated rows weigh more and are memorized, and they leak across a train/test split.",
  fix: "Drop the repeat.",
  repeat: (earlier) => `The row repeats ${earlier}.`,
});
