import { defineRule } from "../rule";

export default defineRule({
  code: "trainer-row-unfollowed",
  rank: 22,
  severity: "warning",
  needsTrainer: true,
  summary: "Tokenloom cannot follow what the trainer does with the row",
  why: "The checks that need tokens were left out.",
  fix: "Look at the ids and labels that the trainer saves.",
  failed({ problem: { code, message, fix, at } }, report) {
    if (code === "trainer-row-unfollowed")
      report({ what: message, cause: message, fix, place: at.path ? { path: at.path } : undefined });
  },
});
