// The rows that a report's figures leave out, with the commonest cause and its remedy.
import type { VNode } from "preact";
import { actionOf, choose } from "../../src/contracts/actions";
import type { Problem } from "../../src/contracts/problem";
import type { StatsReport } from "../../src/contracts/stats";
import { ActionButton, formatCount, formatNumber, Link, Notice } from "../ui";
import { remedying, sending, type ViewProps } from "./frame";

export const numLeftOut = (report: StatsReport): number => report.num_template_errors + report.num_skipped;

/** Rows that the template refuses as they are written, and that were counted in their mended form. */
const numMended = (report: StatsReport): number =>
  (report.problem_counts["template-error"] ?? 0) - report.num_template_errors;

/** The first row of the largest group of rows that have the same error. */
function commonestCause(problems: Problem[]): { first: Problem; count: number } | undefined {
  const causes = new Map<string, { first: Problem; count: number }>();
  for (const problem of problems) {
    if (problem.severity !== "error" || problem.at.row === undefined) continue;
    const cause = causes.get(problem.message) ?? { first: problem, count: 0 };
    cause.count++;
    causes.set(problem.message, cause);
  }
  return [...causes.values()].sort((a, b) => b.count - a.count)[0];
}

function headline(report: StatsReport): string {
  const { num_instances, num_skipped, num_template_errors } = report;
  const total = formatCount(num_instances + num_skipped, "row");
  if (num_template_errors === num_instances)
    return `The template refuses every row, so none of the ${total} has a length.`;
  const failing = `A trainer will fail on ${formatNumber(numMended(report))} of ${total}, which are counted here as mended.`;
  if (numLeftOut(report) === 0) return failing;
  const refused = num_template_errors > 0 && `the template refuses ${formatNumber(num_template_errors)}`;
  const skipped = num_skipped > 0 && `${formatNumber(num_skipped)} cannot be used`;
  return `The lengths leave out ${formatNumber(numLeftOut(report))} of ${total}: ${[refused, skipped].filter(Boolean).join(", and ")}.${numMended(report) > 0 ? ` ${failing}` : ""}`;
}

export function LeftOut({ index, ...props }: ViewProps & { index: number }): VNode | null {
  const { report, label } = props.entries[index];
  const cause = commonestCause(report.problems);
  const numFaulty = numLeftOut(report) + numMended(report);
  const isOfTemplate = numFaulty > report.num_skipped;
  if (numFaulty === 0) return null;
  const action = cause && actionOf(cause.first);
  const onAction = remedying(props, index);
  const isOfSeveral = (report.datasets?.length ?? 0) > 1;
  const row = cause?.first.at.row ?? 1;
  return (
    <Notice severity={isOfTemplate ? "error" : "warning"}>
      <strong>
        {props.entries.length > 1 && `${label}: `}
        {headline(report)}
      </strong>
      {cause && (
        <p>
          {cause.count < numFaulty ? "Most often as" : "As"} in{" "}
          <Link
            onClick={isOfSeveral ? sending(props, "open", cause.first.at) : sending(props, "browse", { index, row })}
          >
            row {formatNumber(row)}
          </Link>
          : {cause.first.message} {cause.first.fix}
        </p>
      )}
      <div class="toolbar ways-on">
        <ActionButton action={action} primary={props.entries.length === 1} onAction={onAction} />
        {isOfTemplate && action?.kind !== "set-option" && (
          <ActionButton action={choose("template")} onAction={onAction} />
        )}
        <ActionButton action={{ kind: "run-job", job: "check" }} onAction={onAction} />
      </div>
    </Notice>
  );
}
