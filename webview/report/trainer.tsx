// What a report says of the trainer whose rules it follows, or that none is chosen.
import type { VNode } from "preact";
import type { StatsReport } from "../../src/contracts/stats";
import { describeTrainer } from "../../src/contracts/trainer-names";
import { type Column, formatNumber, Link, Section, ShareBar, Table } from "../ui";
import { sending, type ViewProps } from "./frame";

export function TrainerLink(props: ViewProps): VNode {
  const { trainer } = props.entries[0].report;
  const none = props.send ? "trainers differ: choose yours" : "no trainer's own rules";
  return (
    <Link title="Trainers swap templates, mask and cut by their own rules" onClick={sending(props, "chooseTrainer")}>
      {trainer ? describeTrainer(trainer) : none}
    </Link>
  );
}

export function TrainerDatasets({ report: { datasets = [], kept } }: { report: StatsReport }): VNode | null {
  if (datasets.length < 2 || !kept) return null;
  type Row = (typeof datasets)[number];
  const figure = (title: string, key: keyof typeof kept): Column<Row> => ({
    title,
    numeric: true,
    cell: (row) => formatNumber(row[key]),
  });
  const shareOf = ({ total_trained_tokens: trained }: Row): number => trained && trained / kept.total_trained_tokens;
  const columns: Column<Row>[] = [
    { title: "Dataset", cell: ({ name }) => <span class="cause">{name}</span> },
    figure("Rows", "num_rows"),
    figure("Cut", "num_rows_cut"),
    figure("Dropped", "num_dropped"),
    figure("Tokens", "total_tokens"),
    figure("Trained", "total_trained_tokens"),
    {
      title: "Share of trained tokens",
      cell: (row) => <ShareBar share={shareOf(row)} />,
    },
  ];
  return (
    <Section title="Datasets" note="What the trainer keeps of each.">
      <Table label="Datasets" columns={columns} rows={datasets} limit={12} />
    </Section>
  );
}
