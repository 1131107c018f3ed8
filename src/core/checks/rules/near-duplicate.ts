import { defineRule } from "../rule";

export default defineRule({
  code: "near-duplicate",
  rank: 250,
  severity: "warning",
  summary: "The row is nearly the same as an earlier one",
  why: "Rows so alike weigh more and are memorized, and they leak across a train/test split.",
  fix: "Keep one of the two.",
  repeat: (earlier, percent) => `The row is ${percent}% the same as ${earlier}.`,
});
