import { defineRule } from "../rule";

export default defineRule({
  code: "trainer-crash",
  rank: 21,
  severity: "error",
  needsTrainer: true,
  summary: "The trainer raises an error at the row",
  why: "One such row ends the run before its first step.",
  fix: "Give the row the form that the trainer reads, or drop it.",
  failed({ problem: { code, message, fix, action, at } }, report) {
    if (code === "trainer-crash")
      report({ what: message, cause: message, fix, action, place: at.path ? { path: at.path } : undefined });
  },
});
