import Table from "cli-table3";
import type { Problem } from "../../contracts/problem";
import { formatCount, formatNumber } from "../../contracts/wording";
import { describeWithFlags } from "../describe";
import { printable } from "../terminal";

const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid";
const NO_BORDERS = { ...Object.fromEntries(BORDERS.split(" ").map((name) => [name, ""])), middle: "  " };
const NUMERIC = /^(?:[<>]?-?[\d,.]+ ?(?:%|×|[kMGT]?B)?|-|)$/;

/** Columns of plain text. A column of numbers is aligned right. An empty head gives no head line. */
export function table(head: string[], rows: (string | number)[][]): string {
  const cells = rows.map((row) =>
    row.map((cell) =>
      typeof cell === "number" ? formatNumber(cell, Number.isInteger(cell) ? 0 : 2) : printable(cell),
    ),
  );
  const layout = new Table({
    head,
    chars: NO_BORDERS,
    style: { head: [], border: [], "padding-left": 0, "padding-right": 0 },
    colAligns: (cells[0] ?? []).map((_, column) =>
      cells.every((row) => NUMERIC.test(row[column])) ? "right" : "left",
    ),
  });
  layout.push(...cells);
  return layout.toString().replace(/ +$/gm, "");
}

/** One line for each of the first problems, and how many more there are. */
export function problemLines(problems: Problem[], limit = 10, total = problems.length): string {
  const lines = problems
    .slice(0, limit)
    .map((problem) => `${problem.severity}: ${describeWithFlags(problem)} [${problem.code}]`);
  if (total > lines.length) lines.push(`… and ${formatNumber(total - lines.length)} more; --json lists them.`);
  return lines.join("\n");
}

/** As `problemLines`, for a job's account of its rows. Lost content and one template's error are said once. */
export function rowProblemLines(
  problems: Problem[],
  counts: Record<string, number>,
  numSaid = 0,
  folded: Record<string, string> = {},
): string {
  const failures = problems.filter(({ code }) => code === "template-error");
  const isOneCause = failures.length > 1 && failures.every(({ message }) => message === failures[0].message);
  const once: Record<string, string> = {
    ...folded,
    "content-dropped": "lost content",
    "filter-undecided": "could not be judged by the filter",
    "media-not-counted": "held media that are not counted",
  };
  if (isOneCause) once["template-error"] = "made the template fail";
  const total = Object.entries(counts).reduce((sum, [code, count]) => sum + (code in once ? 0 : count), -numSaid);
  const summaries = Object.entries(once).map(([code, what]) => {
    const first = problems.find((problem) => problem.code === code);
    return first && `${formatCount(counts[code], "row")} ${what}. The first:\n${problemLines([first])}`;
  });
  const others = problems.filter(({ code }) => !(code in once));
  return sections(problemLines(others, 10, total), ...summaries);
}

export function filteredLine(numFiltered: number | undefined, counts: Record<string, number>): string | false {
  const undecided = counts["filter-undecided"];
  const cause = undecided ? `, ${formatNumber(undecided)} of them for want of a value that it needs` : "";
  return numFiltered !== undefined && `The filter left out ${formatCount(numFiltered, "row")}${cause}.`;
}

/** The parts of an output that are not empty, with a blank line between them. */
export function sections(...parts: (string | undefined | false)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
