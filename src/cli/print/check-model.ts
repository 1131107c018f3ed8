import type { Comparison } from "../../contracts/check-model";
import { describePosition } from "../../contracts/errors";
import { countFindings, describeComparison, describeModel, MODEL_KINDS } from "../../contracts/model-view";
import type { Printers } from "./printer";
import { problemLines, sections, table } from "./table";

const CONTEXT_IN_TOKENS = 3;
const MAX_LINES = 24;

/** The tokens around the first difference. */
function difference({ name, at, tokens }: Comparison): string {
  const start = Math.max(0, tokens.findIndex(({ seen_by }) => seen_by !== "both") - CONTEXT_IN_TOKENS);
  const end = Math.min(
    start + MAX_LINES,
    tokens.findLastIndex(({ seen_by }) => seen_by !== "both") + 1 + CONTEXT_IN_TOKENS,
  );
  const rows = tokens
    .slice(start, end)
    .map(({ id, token, seen_by }) => [
      seen_by === "served" ? "-" : String(id),
      seen_by === "training" ? "-" : String(id),
      JSON.stringify(token),
    ]);
  return table(["training", "served", `token of ${at ? describePosition(at) : `the probe "${name}"`}`], rows);
}

export const checkModelPrinters: Printers = {
  "check-model": {
    text(report) {
      const different = report.comparisons.find(({ equal }) => !equal);
      const facts = describeModel(report);
      return sections(
        `${report.model}: ${MODEL_KINDS[report.kind]}, ${countFindings(report) || "no problems"}.\n${describeComparison(report)}`,
        facts.length > 0 && table([], facts),
        different && difference(different),
        problemLines(report.problems, 100),
        report.modelfile && `Wrote ${report.modelfile}.`,
      );
    },
    foundErrors: ({ num_errors }) => num_errors > 0,
  },
};
