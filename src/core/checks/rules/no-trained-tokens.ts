import { formatNumber } from "../../../contracts/wording";
import { Deferred } from "../../encode/deferred";
import { hasAnswer } from "../passages";
import { defineRule } from "../rule";

export default defineRule({
  code: "no-trained-tokens",
  rank: 210,
  severity: "error",
  summary: "No token of the row is under the loss",
  why: "The row teaches nothing, and a batch of such rows has a loss of NaN.",
  fix: "Drop the row.",
  example({ example }, report) {
    if (example.kind === "text" && !/\S/.test(example.text))
      report({
        what: "The text is empty.",
        why: "The row teaches nothing.",
        severity: "warning",
        place: { field: "text" },
      });
  },
  encoded({ example, encoded, model }, report) {
    if (encoded instanceof Deferred && encoded.isSurelyTrained()) return;
    const { mask } = encoded;
    // A trainer's empty sequence has its own finding.
    if (model.encoder.trainer && mask?.length === 0) return;
    // A conversation with no answer has its own finding.
    if (mask && !mask.includes(1) && (example.kind !== "conversation" || hasAnswer(example)))
      report({ what: "No token is under the loss." });
  },
  cut({ encoded, kept, maxLength }, report) {
    if (!kept?.mask || kept.mask.includes(1) || !encoded.mask?.includes(1)) return;
    const what = `No trained token is left after the cut at ${formatNumber(maxLength)}.`;
    report({ what, fix: "Raise the maximum length, or shorten or drop the row." });
  },
});
