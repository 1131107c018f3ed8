import { reportWarning } from "../relayed";
import { defineRule } from "../rule";

export default defineRule({
  code: "trainer-end-untrained",
  rank: 151,
  severity: "warning",
  needsTokens: true,
  needsTrainer: true,
  summary: "The trainer leaves the token that ends an answer out of the loss",
  why: "The model does not learn to stop.",
  fix: "Tell the trainer which token ends a turn.",
  example: reportWarning("trainer-end-untrained"),
});
