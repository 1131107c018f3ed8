import { basename } from "node:path";
import { formatNumber, formatShare } from "../../../contracts/wording";
import { type EvaluationIndex, OverlapFinder } from "../overlap-finder";
import { cached, defineRule } from "../rule";

const finderOf = cached((index: EvaluationIndex) => new OverlapFinder(index));

export default defineRule({
  code: "overlap",
  rank: 230,
  severity: "warning",
  summary: "The row holds a prompt of the evaluation set",
  why: "The evaluation then measures memory, and its score is too high.",
  fix: "Drop the row from the training data.",
  record({ passages }, report, { evaluation }) {
    const match = evaluation && finderOf(evaluation).find(passages);
    if (!match) return;
    const { at, share, numGrams, passage } = match;
    const amount = share === 1 || numGrams === 1 ? "the prompt" : `${formatShare(share)} of the prompt`;
    const what = `The row holds ${amount} in row ${formatNumber(at.row ?? 0)} of ${basename(at.file)}.`;
    report({ what, related: at, place: passage.place, side: passage.side });
  },
});
