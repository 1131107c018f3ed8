// Several datasets side by side, with each one's share of the tokens that a run on all of them would see.
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { ReportEntry } from "../../src/contracts/report-view";
import { SHAPE_LABELS } from "../../src/contracts/shapes";
import { costOfCut } from "../../src/measures/cut";
import {
  type Column,
  formatCount,
  formatNumber,
  formatShare,
  Link,
  numberOrDash,
  Page,
  Section,
  ShareBar,
  Table,
} from "../ui";
import { mergeTables, scaleFor } from "./bins";
import { Actions, Freshness, sending, type ViewProps, Warnings } from "./frame";
import { LeftOut, numLeftOut } from "./left-out";
import { LengthChart } from "./length-chart";
import { LimitControl } from "./limit-control";
import { Mixer } from "./mixer";
import { TrainerLink } from "./trainer";

export function Mix(props: ViewProps): VNode {
  const { entries, limit, onLimit, send } = props;
  const all = useMemo(() => mergeTables(entries.map(({ report }) => report.length_tables.sequence ?? [])), [entries]);
  const scale = useMemo(() => scaleFor(all, 48), [all]);
  const costs = entries.map(({ report }) => costOfCut(report.length_tables, limit.maxLength, limit.overflow));
  const kept = entries.map(({ report }, index) => report.total_tokens - costs[index].num_tokens_lost);
  const shareOf = (counts: number[], index: number): number => counts[index] && counts[index] / sum(counts);
  const tokens = entries.map(({ report }) => report.total_tokens);
  const rows = entries.map(({ report }) => report.num_instances - report.num_template_errors);
  const numMissing = sum(entries.map(({ report }) => numLeftOut(report)));
  const trained = entries.map(({ report }) => report.total_trained_tokens ?? 0);
  const largest = tokens.indexOf(Math.max(...tokens));
  const hasOneTokenizer = new Set(entries.map(({ report }) => report.tokenizer.name)).size === 1;
  const chooseTokenizer = sending(props, "chooseTokenizer");

  const numeric = (
    title: string,
    cell: (entry: ReportEntry, index: number) => ComponentChildren,
  ): Column<ReportEntry> => ({
    title,
    numeric: true,
    cell,
  });
  const share = (title: string, counts: number[]): Column<ReportEntry> => ({
    title,
    cell: (_, index) => <ShareBar share={shareOf(counts, index)} />,
  });
  const name: Column<ReportEntry> = {
    title: "Dataset",
    cell: ({ label }, index) => <Link onClick={sending(props, "openReport", index)}>{label}</Link>,
  };
  const mix = [
    name,
    numeric("Rows", (_, index) => (
      <Link onClick={sending(props, "browse", { index })}>{formatNumber(rows[index])}</Link>
    )),
    ...(numMissing > 0 ? [numeric("Left out", ({ report }) => formatNumber(numLeftOut(report)))] : []),
    numeric("Tokens", (_, index) => formatNumber(tokens[index])),
    ...(hasOneTokenizer ? [share("Share of tokens", tokens)] : []),
    ...(hasOneTokenizer && entries.every(({ report }) => report.total_trained_tokens !== null)
      ? [share("Share of trained tokens", trained)]
      : []),
  ];
  const cuts = [
    name,
    numeric("Median", ({ report }) => numberOrDash(report.sequence_lengths_summary["50%"])),
    numeric("Longest", ({ report }) => numberOrDash(report.sequence_lengths_summary.max)),
    numeric(limit.overflow === "drop" ? "Rows dropped" : "Rows cut", (_, index) => {
      const count = costs[index].num_rows_cut;
      const open = sending(props, "browse", { index, lengths: { measure: "sequence", min: limit.maxLength + 1 } });
      return (
        <Link
          onClick={count > 0 ? open : undefined}
        >{`${formatNumber(count)} (${formatShare(count && count / rows[index])})`}</Link>
      );
    }),
    numeric("Tokens lost", (_, index) => formatNumber(costs[index].num_tokens_lost)),
    ...(hasOneTokenizer ? [share("Share of kept tokens", kept)] : []),
  ];
  const facts = [
    formatCount(sum(rows), "row"),
    hasOneTokenizer && formatCount(sum(tokens), "token"),
    hasOneTokenizer && <Link onClick={chooseTokenizer}>{entries[0].tokenizerLabel}</Link>,
    new Set(entries.map(({ report }) => report.trainer?.name)).size === 1 && <TrainerLink {...props} />,
  ];

  return (
    <Page title={`${entries.length} datasets side by side`} facts={facts} actions={<Actions {...props} />}>
      <div class="notices">
        <Freshness {...props} />
        {entries.map((_, index) => (
          <LeftOut key={index} {...props} index={index} />
        ))}
        <Warnings {...props} />
      </div>
      <section class="card answer">
        {hasOneTokenizer ? (
          <h2>
            {entries[largest].label} holds {formatShare(shareOf(tokens, largest))} of the tokens, in{" "}
            {formatShare(shareOf(rows, largest))} of the rows
            {numMissing > 0 && `, without the ${formatCount(numMissing, "row")} left out`}.
          </h2>
        ) : (
          <h2>
            These were counted with different tokenizers, so they have no shares of one run.{" "}
            {send && <Link onClick={chooseTokenizer}>Choose one for all</Link>}
          </h2>
        )}
        <Table label="Shares of the mix" columns={mix} rows={entries} />
      </section>
      {send && hasOneTokenizer && <Mixer isWorking={props.isWorking} />}
      {all.length > 0 && (
        <Section title={`At ${formatCount(limit.maxLength, "token")}`}>
          <LimitControl table={all} limit={limit} onLimit={onLimit} />
          <Table label="What the maximum length costs" columns={cuts} rows={entries} />
        </Section>
      )}
      <div class="small-charts wide">
        {entries.map(({ label, tokenizerLabel, report }, index) => (
          <div key={index} class="card">
            <h3>{label}</h3>
            <p class="muted">
              {SHAPE_LABELS[report.shape]}
              {!hasOneTokenizer && ` · ${tokenizerLabel}`}
              {report.num_skipped > 0 && ` · ${formatCount(report.num_skipped, "row")} skipped`}
            </p>
            <LengthChart
              measure="sequence"
              table={report.length_tables.sequence ?? []}
              scale={scale}
              maxLength={limit.maxLength}
              onBrowse={send && ((lengths) => send("browse", { index, lengths }))}
            />
          </div>
        ))}
      </div>
    </Page>
  );
}

function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}
