import type { CheckResult, Finding } from "../../contracts/check";
import { ALL_CODES, CHECK_CODES, type CheckCode, FIXABLE_CODES } from "../../contracts/check-codes";
import { describeTrainer } from "../../contracts/trainer-names";
import { formatCount } from "../../contracts/wording";
import type { Printers } from "./printer";
import { problemLines, sections, table } from "./table";

const SHOWN_PER_CODE = 5;

function countTable(heading: string, counts: Record<string, number>): string | false {
  const rows = Object.entries(counts).map(([code, count]) => [
    code,
    count,
    CHECK_CODES[code as CheckCode]?.summary ?? "Left out by the filter.",
  ]);
  return rows.length > 0 && table(["code", heading, ""], rows);
}

/** A common fault must not push a rare one off the screen. */
function firstOfEachCode(problems: Finding[]): Finding[] {
  const seen = new Map<string, number>();
  return problems.filter(({ code, num_rows }) => {
    if (num_rows) return true;
    seen.set(code, (seen.get(code) ?? 0) + 1);
    return (seen.get(code) ?? 0) <= SHOWN_PER_CODE;
  });
}

/** What the silence of the other codes is worth. */
function scope({ shape, trainer, tokenizer, template, max_length, against = [], checked }: CheckResult): string {
  const possible = ALL_CODES.filter((code) => trainer || !CHECK_CODES[code].needsTrainer);
  const others = possible.filter((code) => !checked.includes(code));
  const listed =
    others.length > checked.length
      ? `only for ${checked.join(", ") || "nothing"}`
      : `for ${checked.length} of ${possible.length} kinds of fault${others.length > 0 ? ` (not ${others.join(", ")})` : ""}`;
  const settings = [
    trainer && `the rules of ${describeTrainer(trainer)}`,
    tokenizer && !trainer && (template === undefined ? "the tokenizer's own template" : `the template ${template}`),
    max_length && `a maximum of ${formatCount(max_length, "token")}`,
    ...against.map(
      ({ data, split, num_prompts }) => `${formatCount(num_prompts, "prompt")} of ${data}${split ? ` (${split})` : ""}`,
    ),
    tokenizer && !trainer && "no trainer's rules",
  ].filter(Boolean);
  return `Read as ${shape}, and checked ${listed}${settings.length > 0 ? `, with ${settings.join(", ")}` : ""}.`;
}

function verdict(result: CheckResult): string {
  const { num_errors, num_warnings, num_instances, num_skipped, tokenizer } = result;
  const found =
    num_errors + num_warnings === 0
      ? "No problems"
      : `${formatCount(num_errors, "error")} and ${formatCount(num_warnings, "warning")}`;
  const model = tokenizer ? `, with ${tokenizer.name}` : "";
  const hint = tokenizer?.built_in ? " Pass --tokenizer to check with your model's own tokenizer and template." : "";
  return `${found} in ${formatCount(num_instances + num_skipped, "row")}${model}.${hint}\n${scope(result)}`;
}

/** A finding that stands for many rows leaves none of them unlisted. */
function findingLines({ problems, num_errors, num_warnings }: CheckResult): string {
  const shown = firstOfEachCode(problems);
  const numFolded = shown.reduce((sum, { num_rows = 1 }) => sum + num_rows - 1, 0);
  return problemLines(shown, Infinity, num_errors + num_warnings - numFolded);
}

function nextSteps({ counts, problems, failed_on = [] }: CheckResult): string {
  // A fault of the template or the tokenizer stands at no row.
  const fixable = FIXABLE_CODES.filter(
    (code) => counts[code] && problems.some((one) => one.code === code && one.at.row),
  );
  return [
    fixable.length > 0 &&
      `Where a repair is certain, tokenloom clean makes it: ${fixable.map((code) => `--fix ${code}`).join(" ")}`,
    failed_on.length > 0 && `Failed on ${failed_on.join(", ")}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

export const checkPrinters: Printers = {
  check: {
    text: (result) =>
      sections(findingLines(result), countTable("found", result.counts), verdict(result), nextSteps(result)),
    foundErrors: (result) => result.num_errors > 0 || Boolean(result.failed_on?.length),
  },
  clean: {
    text: ({ num_kept, num_dropped, dropped, fixed, out, dropped_out, fixed_out }) =>
      sections(
        fixed && countTable("repaired", fixed),
        countTable("dropped", dropped),
        `Kept ${formatCount(num_kept, "row")} in ${out}.\nDropped ${formatCount(num_dropped, "row")}, listed with their reasons in ${dropped_out}.`,
        fixed && (Object.keys(fixed).length > 0 ? `Every repair is listed in ${fixed_out}.` : "No row was repaired."),
      ),
  },
};
