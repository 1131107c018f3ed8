import { defineRule } from "../rule";

export default defineRule({
  code: "trainer-drops-row",
  rank: 199,
  severity: "warning",
  needsTokens: true,
  needsTrainer: true,
  summary: "The trainer leaves the row out",
  why: "The model never sees it.",
  fix: "Change the row or the trainer's settings, or drop the row.",
  example({ warnings }, report) {
    const reason = warnings.find(({ code }) => code === "trainer-drops-row");
    if (reason) report({ what: reason.message, fix: reason.fix });
  },
});
