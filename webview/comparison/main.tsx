import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { TokenizerFigures } from "../../src/contracts/prepare";
import type { Comparison, ComparisonRequests } from "../../src/contracts/prepare-view";
import {
  Badge,
  Bar,
  Button,
  type Column,
  connect,
  formatBytes,
  formatCount,
  formatNumber,
  formatShare,
  Link,
  Loading,
  mount,
  Notice,
  numberOrDash,
  Page,
  Section,
  shareOrDash,
  Table,
} from "../ui";
import "./main.css";

type Figures = Omit<TokenizerFigures["by_script"][number], "script">;
/** One tokenizer on some of the text. */
type Row<Of extends Figures = Figures> = { index: number; label: string; figures: Of };

const host = connect<ComparisonRequests, Comparison, Comparison>();

const byTokens = (a: Row, b: Row): number => a.figures.num_tokens - b.figures.num_tokens;

function answerOf(rows: Row[]): string {
  const [best, next] = rows.toSorted(byTokens);
  const saved = 1 - best.figures.num_tokens / next.figures.num_tokens;
  if (!(saved > 0)) return `${best.label} and ${next.label} need the same number of tokens.`;
  return `${best.label} needs the fewest tokens: ${formatShare(saved)} fewer than ${next.label}.`;
}

function nameColumn(fewest?: Row): Column<Row> {
  return {
    title: "Tokenizer",
    cell: (row) => (
      <span class="name">
        <Link title="Open its playground" onClick={() => host.send("playground", row.index)}>
          {row.label}
        </Link>
        {row === fewest && <Badge>fewest</Badge>}
      </span>
    ),
  };
}

function columnsOf(rows: Row[], longestBar: number): Column<Row>[] {
  const [best, next] = rows.toSorted(byTokens);
  return [
    nameColumn(byTokens(best, next) < 0 ? best : undefined),
    { title: "Tokens", numeric: true, cell: ({ figures }) => formatNumber(figures.num_tokens) },
    {
      title: "Bytes per token",
      numeric: true,
      cell: ({ figures }) => (
        <>
          {numberOrDash(figures.bytes_per_token, 2)} <Bar share={(figures.bytes_per_token ?? 0) / longestBar} />
        </>
      ),
    },
    { title: "Tokens per word", numeric: true, cell: ({ figures }) => numberOrDash(figures.tokens_per_word, 2) },
    { title: "Unknown", numeric: true, cell: ({ figures }) => shareOrDash(figures.unknown_rate) },
    { title: "Byte fallback", numeric: true, cell: ({ figures }) => shareOrDash(figures.byte_fallback_rate) },
  ];
}

function App(): VNode {
  const [comparison, setComparison] = useState<Comparison>();
  host.useEvents(setComparison);
  useEffect(() => comparison && host.saveState(comparison), [comparison]);
  if (!comparison) return <Loading title="Loading the comparison" />;

  const { result, tokenizers } = comparison;
  const rows = result.tokenizers.map((figures, index) => ({ index, label: tokenizers[index].label, figures }));
  const { num_bytes: numBytes, by_script: scripts } = result.tokenizers[0];
  const everyFigure = result.tokenizers.flatMap((figures) => [figures, ...figures.by_script]);
  const longestBar = Math.max(1, ...everyFigure.map((figures) => figures.bytes_per_token ?? 0));
  // No model has the built-in tokenizer, so it is no candidate where there are others.
  const own = rows.filter(({ figures }) => !figures.tokenizer.built_in);
  const answer = own.length > 1 && own.length < rows.length ? `Of your own, ${answerOf(own)}` : answerOf(rows);
  const withUnknown = rows.filter(({ figures }) => figures.unknown_rate);
  return (
    <Page
      title={answer}
      facts={[
        comparison.title,
        formatCount(result.num_rows, "row"),
        `${formatBytes(numBytes)} of text`,
        result.num_skipped > 0 && (
          <Link onClick={() => host.send("skipped")}>{formatCount(result.num_skipped, "row")} skipped</Link>
        ),
      ]}
      actions={
        <Button icon="symbol-key" onClick={() => host.send("choose")}>
          Choose Tokenizers…
        </Button>
      }
    >
      {withUnknown.map(({ index, label, figures }) => (
        <Notice key={index} severity="warning">
          {shareOrDash(figures.unknown_rate)} of the tokens of {label} are unknown: that text is lost to the model.
        </Notice>
      ))}
      <Section
        title="All text"
        note="A longer bar is better. Byte fallback counts tokens that are a raw byte or only a part of a character."
      >
        <Table label="All text" rows={rows} columns={columnsOf(rows, longestBar)} />
      </Section>
      <Section title="Vocabulary" note="A token that your data never uses gets no training from it.">
        <Table<Row<TokenizerFigures>>
          label="Vocabulary"
          rows={rows}
          columns={[
            nameColumn(),
            { title: "Size", numeric: true, cell: ({ figures }) => formatNumber(figures.tokenizer.vocab_size) },
            { title: "Unused", numeric: true, cell: ({ figures }) => formatNumber(figures.num_unused_tokens) },
            {
              title: "Share used",
              numeric: true,
              cell: ({ figures }) => (
                <>
                  {formatShare(1 - figures.unused_share)} <Bar share={1 - figures.unused_share} />
                </>
              ),
            },
          ]}
        />
      </Section>
      {scripts.length > 1 &&
        scripts.map(({ script, num_bytes }, place) => {
          const ofScript = rows.map((row) => ({ ...row, figures: row.figures.by_script[place] }));
          const title = script === "Common" ? "No letters" : script;
          return (
            <Section
              key={script}
              title={title}
              note={`${formatBytes(num_bytes)}, ${formatShare(num_bytes / numBytes)} of the text`}
            >
              <Table label={title} rows={ofScript} columns={columnsOf(ofScript, longestBar)} />
            </Section>
          );
        })}
    </Page>
  );
}

mount(<App />);
