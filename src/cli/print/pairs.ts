import { DROP_REASONS, type DropReason, SOURCE_TITLES } from "../../contracts/pair-reasons";
import type { PairsReport } from "../../contracts/pairs";
import { formatCount, formatNumber, formatShare } from "../../contracts/wording";
import type { Printers } from "./printer";
import { problemLines, sections, table } from "./table";

function accounts(report: PairsReport): string {
  const drops = (Object.entries(report.dropped) as [DropReason, number][]).map(([reason, count]) => [
    reason,
    report.dropped_rows[reason] ?? 0,
    count,
    DROP_REASONS[reason],
  ]);
  const rows = [
    ["kept", report.num_rows_used, report.num_pairs, ""],
    ...drops,
    ["all", report.num_rows, report.num_comparisons, ""],
  ];
  return table(["", "rows", "comparisons", ""], rows);
}

function findings({ length_bias, margins, truncation, negatives, review }: PairsReport): string {
  const lines: string[] = [];
  if (length_bias.longer_wins_share !== null) {
    lines.push(`The longer answer wins ${formatShare(length_bias.longer_wins_share)} of the time.`);
  }
  if (margins.length > 1) lines.push(`Margins run from ${margins[0].from} to ${margins.at(-1)?.to}.`);
  if (truncation) {
    const { max_length, tokenizer, num_cut, num_identical } = truncation;
    lines.push(
      `A limit of ${formatNumber(max_length)} tokens of ${tokenizer.name} cuts ${formatCount(num_cut, "pair")}.`,
    );
    if (num_identical > 0) {
      lines.push(
        `It makes both sides of ${formatCount(num_identical, "pair")} the same: --drop-identical-after-cut drops such pairs.`,
      );
    }
  }
  for (const { name, num_pairs } of negatives?.models ?? []) {
    lines.push(`${name} wrote the rejected answer of ${formatCount(num_pairs, "pair")}.`);
  }
  if (negatives?.num_resumed)
    lines.push(`Reused ${formatCount(negatives.num_resumed, "generation")} from earlier runs.`);
  if (negatives?.num_unmatched)
    lines.push(`Found no answer to pair with ${formatCount(negatives.num_unmatched, "generation")}.`);
  if (review) {
    const { path, num_kept, num_swapped, num_dropped, num_unmatched } = review;
    const unmatched = num_unmatched > 0 ? `, ${num_unmatched} for pairs that this build lacks` : "";
    lines.push(`Decisions in ${path}: ${num_kept} kept, ${num_swapped} swapped, ${num_dropped} dropped${unmatched}.`);
  }
  return lines.join("\n");
}

export const pairsPrinters: Printers = {
  pairs: {
    text(report) {
      const outputs = report.outputs.map(
        ({ path, num_pairs, num_prompts }) =>
          `Wrote ${formatCount(num_pairs, "pair")} for ${formatCount(num_prompts, "prompt")} to ${path}.`,
      );
      const heading = `${SOURCE_TITLES[report.source]}, in the ${report.form} form.`;
      return sections(
        [...outputs, heading].join("\n"),
        accounts(report),
        findings(report),
        problemLines(report.problems),
      );
    },
  },
  collate: {
    line(line) {
      const { input_ids, attention_mask } = JSON.parse(line) as Record<string, number[][]>;
      const mask = attention_mask.flat();
      const width = input_ids.reduce((most, row) => Math.max(most, row.length), 0);
      return `${input_ids.length} × ${width}, ${formatShare(mask.filter((bit) => bit === 0).length / (mask.length || 1))} padding`;
    },
    text(result, { out }) {
      const { num_batches, num_pairs, num_tokens, num_padding_tokens, num_cut, tokenizer } = result;
      const batches = `${formatCount(num_batches, "batch", "batches")} of ${formatCount(num_pairs, "pair")} in all`;
      const padding = formatShare(num_padding_tokens / (num_tokens + num_padding_tokens || 1));
      return [
        out === undefined
          ? `Made ${batches}; --json prints them, and --out writes them.`
          : `Wrote ${batches} to ${out}.`,
        `${formatCount(num_tokens, "token")} of ${tokenizer.name}, ${padding} padding, ${formatCount(num_cut, "pair")} cut.`,
      ].join("\n");
    },
  },
};
