import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { MEASURES, type Measure } from "../../src/contracts/measures";
import type { Position, Problem } from "../../src/contracts/problem";
import type { StatsReport, Summary } from "../../src/contracts/stats";
import { summarize } from "../../src/measures/summary";
import {
  Bar,
  type Column,
  fileName,
  formatCount,
  formatNumber,
  formatShare,
  Link,
  numberOrDash,
  Section,
  Table,
} from "../ui";
import { sending, type ViewProps } from "./frame";

const FIGURES: Record<keyof Summary, string> = {
  count: "Count",
  mean: "Mean",
  std: "Std",
  min: "Min",
  "25%": "25%",
  "50%": "Median",
  "75%": "75%",
  max: "Max",
};

/** These only serve to tell which rows lose their answer. */
const UNLISTED: Measure[] = ["first_trained", "last_trained_from_end"];

export function Summaries({ report: { length_tables: tables, length_basis } }: { report: StatsReport }): VNode {
  const rows = useMemo(
    () =>
      (Object.keys(MEASURES) as Measure[])
        .filter((measure) => tables[measure]?.length && !UNLISTED.includes(measure))
        .map((measure) => ({ measure, summary: summarize(tables[measure]) })),
    [tables],
  );
  const columns: Column<(typeof rows)[number]>[] = [
    { title: "Length of", cell: ({ measure }) => MEASURES[measure] },
    ...(Object.keys(FIGURES) as (keyof Summary)[]).map((key) => ({
      title: FIGURES[key],
      numeric: true,
      cell: ({ summary }: (typeof rows)[number]) => numberOrDash(summary[key], key === "mean" || key === "std" ? 1 : 0),
    })),
  ];
  return (
    <Section
      title="Summaries"
      note={
        length_basis === "model"
          ? "A row, its trained tokens and its images' tokens are as the model sees them. The others count content alone."
          : "All of these count content alone."
      }
    >
      <Table label="Summaries" columns={columns} rows={rows} />
    </Section>
  );
}

export function ImageLimits({ report }: { report: StatsReport }): VNode | null {
  const { image_limits: limits, total_tokens: total } = report;
  const rows = limits?.others.filter(({ tokens_saved: saved }) => saved > 0).reverse() ?? [];
  if (!limits || rows.length === 0) return null;
  const columns: Column<(typeof rows)[number]>[] = [
    { title: limits.key, numeric: true, cell: ({ value }) => formatNumber(value) },
    { title: "Tokens saved", numeric: true, cell: ({ tokens_saved: saved }) => formatNumber(saved) },
    { title: "Of all", numeric: true, cell: ({ tokens_saved: saved }) => formatShare(saved / total) },
    { title: "Against all tokens", cell: ({ tokens_saved: saved }) => <Bar share={saved / total} /> },
  ];
  return (
    <Section title="With smaller images" note={`The processor's ${limits.key} is ${formatNumber(limits.value)}.`}>
      <Table label="With smaller images" columns={columns} rows={rows} />
    </Section>
  );
}

function Place({ at, ...props }: ViewProps & { at: Position }): VNode {
  const place = at.line === undefined ? `Row ${formatNumber(at.row ?? 0)}` : `Line ${formatNumber(at.line)}`;
  const file = props.entries[0].report.data.num_files > 1 ? ` of ${fileName(at.file)}` : "";
  return (
    <span class="place">
      <Link onClick={sending(props, "open", at)}>{place + file}</Link>
    </span>
  );
}

export function LongestRows(props: ViewProps): VNode | null {
  const rows = props.entries[0].report.longest_rows;
  if (rows.length === 0) return null;
  const columns: Column<(typeof rows)[number]>[] = [
    { title: "Where", cell: ({ file, line, row }) => <Place {...props} at={{ file, line, row }} /> },
    { title: "Id", cell: ({ id }) => <span class="mono">{String(id ?? "").slice(0, 80)}</span> },
    { title: "Tokens", numeric: true, cell: ({ length }) => formatNumber(length) },
    { title: "Against the longest", cell: ({ length }) => <Bar share={length && length / rows[0].length} /> },
  ];
  const hasIds = rows.some(({ id }) => id !== undefined);
  return (
    <Section title="Longest rows">
      <Table
        label="Longest rows"
        columns={columns.filter(({ title }) => hasIds || title !== "Id")}
        rows={rows}
        limit={8}
      />
    </Section>
  );
}

export function RowProblems(props: ViewProps): VNode | null {
  const { problems, num_skipped: numSkipped, num_template_errors: numRefused } = props.entries[0].report;
  const rows = problems.filter(({ at }) => at.row !== undefined);
  if (rows.length === 0) return null;
  const columns: Column<Problem>[] = [
    { title: "Where", cell: ({ at }) => <Place {...props} at={at} /> },
    {
      title: "Cause",
      cell: ({ at, message, fix }) => (
        <span class="cause">
          {at.path && <code>{at.path}: </code>}
          {message} <span class="muted">{fix}</span>
        </span>
      ),
    },
  ];
  const note = [
    numSkipped > 0 && `The figures above leave out ${formatCount(numSkipped, "row")} that could not be used.`,
    rows.length < numSkipped + numRefused && `The first ${formatNumber(rows.length)} are listed.`,
  ];
  const title = numSkipped >= rows.length ? "Skipped rows" : "Rows with problems";
  return (
    <Section title={title} note={note.filter(Boolean).join(" ")}>
      <Table label={title} columns={columns} rows={rows} limit={8} />
    </Section>
  );
}

export function Groups({ report: { groups, group_by, total_tokens } }: { report: StatsReport }): VNode | null {
  if (!groups) return null;
  const columns: Column<(typeof groups)[number]>[] = [
    { title: group_by ?? "Value", cell: ({ value }) => <span class="cause">{String(value).slice(0, 200)}</span> },
    { title: "Rows", numeric: true, cell: (group) => formatNumber(group.num_instances) },
    { title: "Tokens", numeric: true, cell: (group) => formatNumber(group.total_tokens) },
    { title: "Trained", numeric: true, cell: (group) => numberOrDash(group.total_trained_tokens) },
    { title: "Share of tokens", cell: (group) => <Bar share={total_tokens && group.total_tokens / total_tokens} /> },
  ];
  return (
    <Section title={`By ${group_by}`}>
      <Table label="Groups" columns={columns} rows={groups} limit={12} />
    </Section>
  );
}
