import { reportWarning } from "../relayed";
import { defineRule } from "../rule";

export default defineRule({
  code: "trainer-think-unclosed",
  rank: 166,
  severity: "warning",
  needsTokens: true,
  needsTrainer: true,
  summary: "The trainer opens a think block that the answer never closes",
  why: "The model learns to answer inside its reasoning, where a server hides the text.",
  fix: "Use a template whose generation prompt opens no think block.",
  example: reportWarning("trainer-think-unclosed"),
});
