import { formatCount, formatNumber } from "../../../contracts/wording";
import { countTrained } from "../../encode/cut";
import { defineRule } from "../rule";

export default defineRule({
  code: "too-long",
  rank: 200,
  severity: "warning",
  summary: "The row is longer than the maximum length",
  why: "The trainer does not see the row whole.",
  fix: "Raise the maximum length, or shorten or drop the row.",
  cut({ encoded, kept, maxLength }, report, { overflow }) {
    const what = `The row has ${formatNumber(encoded.ids.length)} tokens, and the maximum is ${formatNumber(maxLength)}.`;
    const numLost = kept?.mask ? (countTrained(encoded) ?? 0) - (countTrained(kept) ?? 0) : 0;
    const numCut = formatCount(encoded.ids.length - (kept?.ids.length ?? 0), "token");
    const place = (encoded.kept?.length ?? 1) > 1 ? "turns" : overflow === "left" ? "start" : "end";
    let why = `The cut takes ${numCut} from its ${place}`;
    if (numLost > 0) why += `, ${formatNumber(numLost)} of them trained`;
    if (numLost > 0 && overflow === "right" && kept?.mask?.at(-1))
      why += ", so the model learns an answer that does not end";
    report({ what, why: kept ? `${why}.` : "The trainer drops it." });
  },
});
