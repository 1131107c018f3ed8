import type { CheckResult, Finding } from "../../contracts/check";
import { CHECK_CODES, type CheckCode } from "../../contracts/check-codes";
import { formatCount } from "../../contracts/wording";
import type { Printers } from "./printer";
import { problemLines, sections, table } from "./table";

const SHOWN_PER_CODE = 5;

function countTable(heading: string, counts: Record<string, number>): string | false {
  const rows = Object.entries(counts).map(([code, count]) => [code, count, CHECK_CODES[code as CheckCode].summary]);
  return rows.length > 0 && table(["code", heading, ""], rows);
}

/** A common fault must not push a rare one off the screen. */
function firstOfEachCode(problems: Finding[]): Finding[] {
  const seen = new Map<string, number>();
  return problems.filter(({ code }) => {
    seen.set(code, (seen.get(code) ?? 0) + 1);
    return (seen.get(code) ?? 0) <= SHOWN_PER_CODE;
  });
}

function verdict({ num_errors, num_warnings, num_instances, num_skipped, tokenizer }: CheckResult): string {
  const found =
    num_errors + num_warnings === 0
      ? "No problems"
      : `${formatCount(num_errors, "error")} and ${formatCount(num_warnings, "warning")}`;
  const model = tokenizer ? `, with ${tokenizer.name}` : "";
  const hint = tokenizer?.built_in ? " Pass --tokenizer to check with your model's own tokenizer and template." : "";
  return `${found} in ${formatCount(num_instances + num_skipped, "row")}${model}.${hint}`;
}

export const checkPrinters: Printers = {
  check: {
    text: (result) =>
      sections(
        problemLines(firstOfEachCode(result.problems), Infinity, result.num_errors + result.num_warnings),
        countTable("found", result.counts),
        verdict(result),
      ),
    foundErrors: (result) => result.num_errors > 0,
  },
  clean: {
    text: ({ num_kept, num_dropped, dropped, out, dropped_out }) =>
      sections(
        countTable("dropped", dropped),
        `Kept ${formatCount(num_kept, "row")} in ${out}.\nDropped ${formatCount(num_dropped, "row")}, listed with their reasons in ${dropped_out}.`,
      ),
  },
};
