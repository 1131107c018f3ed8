import { reportWarning } from "../relayed";
import { convertWith, defineRule } from "../rule";

export default defineRule({
  code: "trainer-drops-row",
  rank: 199,
  severity: "warning",
  needsTokens: true,
  needsTrainer: true,
  summary: "The trainer leaves the row out",
  why: "The model never sees it.",
  fix: "Change the row or the trainer's settings, or drop the row.",
  example: reportWarning("trainer-drops-row"),
  encoded({ encoded: { ids }, model: { encoder } }, report) {
    if (!encoder.trainer || ids.length > 0) return;
    const what = "The trainer's template writes nothing for the row.";
    report({
      what,
      cause: what,
      severity: "error",
      fix: 'Use the roles "user" and "assistant".',
      action: convertWith(),
    });
  },
});
