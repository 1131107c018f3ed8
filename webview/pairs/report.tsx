import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { DROP_REASONS, type DropReason, SOURCE_TITLES } from "../../src/contracts/pair-reasons";
import type { Decision, PairFilter, PairsReport } from "../../src/contracts/pairs";
import type { PairsBuild } from "../../src/contracts/pairs-view";
import {
  Button,
  fileName,
  formatCount,
  formatNumber,
  formatShare,
  IconButton,
  Link,
  Notice,
  Page,
  placeText,
  Section,
  ShareBar,
  shareOrDash,
  Table,
  Tile,
  Tiles,
} from "../ui";
import { host } from "./host";
import { DECISION_LABELS, marginText } from "./wording";

/** Beyond this share either way, a reward model can do well by length alone. */
const STRONG_BIAS = 0.65;

function Count({ count, filter, text }: { count: number; filter: PairFilter; text?: string }): VNode {
  const open = count > 0 ? () => host.send("review", filter) : undefined;
  return <Link onClick={open}>{text ?? formatNumber(count)}</Link>;
}

interface Share {
  label: string;
  count: number;
  filter: PairFilter;
}

function Shares({ label, head, rows, total }: { label: string; head: string; rows: Share[]; total: number }): VNode {
  return (
    <div class="shares">
      <Table
        label={label}
        rows={rows}
        columns={[
          { title: head, cell: (row) => row.label },
          { title: "Pairs", numeric: true, cell: (row) => <Count {...row} /> },
          { title: "Share", cell: ({ count }) => <ShareBar share={count / total} /> },
        ]}
      />
    </div>
  );
}

function Outcomes({ report }: { report: PairsReport }): VNode {
  const drops = Object.entries(report.dropped) as [DropReason, number][];
  const rows = [
    { label: "Kept", reason: undefined, count: report.num_pairs, numRows: report.num_rows_used },
    ...drops.map(([reason, count]) => ({
      label: DROP_REASONS[reason],
      reason,
      count,
      numRows: report.dropped_rows[reason] ?? 0,
    })),
  ];
  const filterOf = (reason: DropReason | undefined, wholeRows: boolean): PairFilter =>
    reason ? { kind: "dropped", reason, wholeRows } : { kind: "written" };
  return (
    <Section title="Kept and dropped" note="A row can hold several comparisons, and counts as kept if any of them is.">
      <Table
        label="Comparisons and rows by outcome"
        rows={rows}
        columns={[
          { title: "Outcome", cell: ({ label, reason }) => (reason ? label : <strong>{label}</strong>) },
          { title: "Reason", cell: ({ reason }) => <code class="muted">{reason}</code> },
          {
            title: "Rows",
            numeric: true,
            cell: (row) => <Count count={row.numRows} filter={filterOf(row.reason, true)} />,
          },
          {
            title: "Comparisons",
            numeric: true,
            cell: (row) => <Count count={row.count} filter={filterOf(row.reason, false)} />,
          },
          { title: "Share", cell: ({ count }) => <ShareBar share={count / report.num_comparisons} /> },
        ]}
      />
    </Section>
  );
}

function Findings({ build }: { build: PairsBuild }): VNode {
  const { truncation, length_bias, review } = build.report;
  const share = length_bias.longer_wins_share ?? 0.5;
  return (
    <div class="notices">
      {build.isStale && (
        <Notice severity="info">
          Your latest decisions are saved, but are not in the output or in these figures yet.{" "}
          <Link onClick={() => host.send("export")}>Export with decisions</Link>
        </Notice>
      )}
      {truncation && truncation.num_identical > 0 && (
        <Notice severity="warning">
          At {formatNumber(truncation.max_length)} tokens,{" "}
          <Count
            count={truncation.num_identical}
            filter={{ kind: "identical-after-cut" }}
            text={formatCount(truncation.num_identical, "pair")}
          />{" "}
          would have the same tokens on both sides and teach nothing.{" "}
          <Link onClick={() => host.send("dropIdentical")}>Drop and export again</Link>
        </Notice>
      )}
      {Math.max(share, 1 - share) >= STRONG_BIAS && (
        <Notice severity="warning">
          The {share > 0.5 ? "longer" : "shorter"} answer wins {formatShare(Math.max(share, 1 - share))} of the time, so
          a model may learn length in place of quality.
        </Notice>
      )}
      {review && review.num_unmatched > 0 && (
        <Notice severity="info">
          This build lacks the pairs of {formatCount(review.num_unmatched, "saved decision")}, which will apply if they
          come back.
        </Notice>
      )}
    </div>
  );
}

function Figures({ report }: { report: PairsReport }): VNode {
  const { length_bias, truncation, review } = report;
  const decided = (count: number, decision: Decision): VNode => (
    <Count
      count={count}
      filter={{ kind: "decided", decision }}
      text={`${formatNumber(count)}\u00a0${DECISION_LABELS[decision].toLowerCase()}`}
    />
  );
  const numDropped = report.num_comparisons - report.num_pairs;
  return (
    <Tiles>
      <Tile
        label="Pairs"
        value={<Count count={report.num_pairs} filter={{ kind: "written" }} />}
        note={`for ${formatCount(report.num_prompts, "prompt")}`}
      />
      <Tile
        label="Dropped"
        value={formatShare(numDropped / report.num_comparisons)}
        note={formatCount(numDropped, "comparison")}
      />
      <Tile label="Longer answer wins" value={shareOrDash(length_bias.longer_wins_share)} note="50% is no bias" />
      <Tile
        label="Cut by the trainer"
        value={truncation ? <Count count={truncation.num_cut} filter={{ kind: "cut" }} /> : "–"}
        note={
          truncation ? (
            `at ${formatNumber(truncation.max_length)} tokens${truncation.tokenizer.built_in ? " of the built-in tokenizer" : ""}`
          ) : (
            <Link onClick={() => host.send("changeOptions")}>Set a maximum length</Link>
          )
        }
      />
      {review && (
        <Tile
          label="Reviewed"
          value={formatNumber(review.num_kept + review.num_swapped + review.num_dropped)}
          note={
            <>
              {decided(review.num_swapped, "swap")}, {decided(review.num_dropped, "drop")}
            </>
          }
        />
      )}
    </Tiles>
  );
}

function Distributions({ report }: { report: PairsReport }): VNode {
  const { length_bias: bias, margins, negatives, num_pairs: total } = report;
  const lengths: Share[] = [
    { label: "Longer", count: bias.num_chosen_longer, filter: { kind: "chosen-longer" } },
    { label: "Shorter", count: bias.num_rejected_longer, filter: { kind: "rejected-longer" } },
    { label: "As long", count: bias.num_same_length, filter: { kind: "same-length" } },
  ];
  const means = `Mean characters: ${formatNumber(bias.mean_chosen_length)} chosen, ${formatNumber(bias.mean_rejected_length)} rejected.`;
  return (
    <div class="columns">
      <Section title="Length bias" note={means}>
        <Shares label="Pairs by which answer is longer" head="The chosen is" rows={lengths} total={total} />
      </Section>
      {margins.length > 0 && (
        <Section title="Margins" note="By how much the chosen answer's score or rank is better.">
          <Shares
            label="Pairs by margin"
            head="Margin"
            total={total}
            rows={margins.map(({ from, to, count }) => ({
              label: marginText(from, to),
              count,
              filter: { kind: "margin", from, to },
            }))}
          />
        </Section>
      )}
      {negatives && (
        <Section title="Synthetic pairs" note="A model wrote the rejected answer.">
          <Shares
            label="Pairs by model"
            head="Model"
            total={total}
            rows={negatives.models.map(({ name, num_pairs }) => ({
              label: name,
              count: num_pairs,
              filter: { kind: "model", name },
            }))}
          />
        </Section>
      )}
    </div>
  );
}

export function Report({ build }: { build: PairsBuild }): VNode {
  const { report } = build;
  // The main action has the focus, so that Enter starts the review.
  useEffect(() => document.querySelector<HTMLElement>(".toolbar > *")?.focus(), []);
  const outputs = report.outputs.map(({ path, num_pairs }) => (
    <span key={path}>
      <Link onClick={() => host.send("openOutput", path)} title={path}>
        {fileName(path)}
      </Link>
      {report.outputs.length > 1 && ` (${formatCount(num_pairs, "pair")})`}
    </span>
  ));
  return (
    <Page
      title={`${formatCount(report.num_pairs, "pair")} from ${formatNumber(report.num_rows_used)} of ${formatCount(report.num_rows, "row")}`}
      facts={[build.label, SOURCE_TITLES[report.source], ...outputs]}
      actions={
        <>
          <Button primary icon="checklist" onClick={() => host.send("review", { kind: "all" })}>
            Review Pairs
          </Button>
          <IconButton
            icon="settings-gear"
            label="Change Options and Rebuild"
            onClick={() => host.send("changeOptions")}
          />
          <IconButton icon="save" label="Save as Recipe" onClick={() => host.send("saveRecipe")} />
        </>
      }
    >
      <Findings build={build} />
      <Figures report={report} />
      <Distributions report={report} />
      <Outcomes report={report} />
      {report.problems.length > 0 && (
        <Section title="Problems">
          <Table
            label="Problems"
            rows={report.problems}
            limit={10}
            columns={[
              {
                title: "Where",
                cell: ({ at }) => <Link onClick={() => host.send("openPosition", at)}>{placeText(at)}</Link>,
              },
              { title: "What", cell: ({ message, fix }) => `${message} ${fix ?? ""}` },
            ]}
          />
        </Section>
      )}
    </Page>
  );
}
