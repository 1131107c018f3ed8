import { defineRule } from "../rule";

const NO_TEMPLATE = { once: true, isOfModel: true, why: "The checks that need tokens were left out." };

export default defineRule({
  code: "template-error",
  rank: 100,
  severity: "error",
  summary: "The chat template fails on the row",
  why: "The trainer stops at this row.",
  fix: "Change the row to suit the template, use another template, or drop the row.",
  failed({ problem: { code, message, fix, action } }, report) {
    if (code.startsWith("trainer-")) return;
    report({ what: message, cause: message, fix, action, ...(code === "no-template" && NO_TEMPLATE) });
  },
});
