import { formatNumber } from "../../../contracts/wording";
import { firstDifference } from "../../encode/traits";
import { isSameValue } from "../repeats/value-hash";
import { defineRule } from "../rule";

export default defineRule({
  code: "identical-pair",
  rank: 220,
  severity: "error",
  summary: "The chosen and the rejected answer are the same",
  why: "The pair gives no gradient.",
  fix: "Drop the pair.",
  needsTokens: true,
  record({ record, kept }, report) {
    if (record.kind !== "preference") return;
    const [a, b] = kept.map((side) => side?.ids);
    if (isSameValue(record.chosen, record.rejected))
      report({ what: "The chosen and the rejected answer are the same.", side: "rejected" });
    else if (a && b && a.length === b.length && firstDifference(a, b) < 0) {
      const what = `The two answers differ only in what the template or the cut removes: both sides are the same ${formatNumber(a.length)} tokens.`;
      report({ what, fix: "Raise the maximum length, or drop the pair.", side: "rejected" });
    }
  },
});
