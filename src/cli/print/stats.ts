import { MEASURES, type Measure } from "../../contracts/measures";
import { SHAPE_LABELS } from "../../contracts/shapes";
import type { StatsReport } from "../../contracts/stats";
import { describeTrainer } from "../../contracts/trainer-names";
import { formatCount, formatNumber, formatShare } from "../../contracts/wording";
import { answerOf } from "../../measures/answer";
import { costOfCut } from "../../measures/cut";
import { histogram } from "../../measures/histogram";
import { summarize } from "../../measures/summary";
import type { Printers } from "./printer";
import { rowProblemLines, sections, table } from "./table";

const BAR_WIDTH = 40;
const NUM_GROUPS_SHOWN = 30;
const NUM_LONGEST_SHOWN = 5;
const NOT_SUMMARIZED: Measure[] = ["first_trained", "last_trained_from_end"];

export const statsPrinters: Printers = {
  stats: {
    // The job has printed open-instruct's report itself.
    fixed: (_, { dataPath }) => (dataPath === undefined ? undefined : ""),
    text: (report) =>
      sections(
        answerOf(report, report.at_max_length),
        overview(report),
        datasets(report),
        groups(report),
        bars(report),
        summaries(report),
        cuts(report),
        imageLimits(report),
        longest(report),
        skipped(report),
      ),
  },
};

function overview(report: StatsReport): string {
  const { data, tokenizer, total_tokens: total, total_trained_tokens: trained, mask_sources: masks } = report;
  const skippedRows = report.num_skipped > 0 ? `, ${formatNumber(report.num_skipped)} skipped` : "";
  const basis =
    report.length_basis === "model" ? "as the model sees them" : "contents alone, with no template or special tokens";
  const rows = [
    ["Data", `${data.name} (${SHAPE_LABELS[report.shape]}, ${formatCount(report.num_instances, "row")}${skippedRows})`],
    [
      "Tokenizer",
      `${tokenizer.name} (${tokenizer.engine} engine${tokenizer.built_in ? "; choose your model's with --tokenizer" : ""})`,
    ],
    ["Tokens", `${formatNumber(total)}, ${basis}`],
  ];
  if (report.where !== undefined)
    rows.splice(1, 0, ["Filter", `${report.where} (leaves out ${formatCount(report.num_filtered ?? 0, "row")})`]);
  if (report.num_images && report.total_image_tokens) {
    const { num_images: count, total_image_tokens: tokens } = report;
    const share = `${formatShare(tokens / total)}; ${formatNumber(total - tokens)} are text`;
    rows.push(["Images", `${formatCount(tokens, "token")} in ${formatCount(count, "image")} (${share})`]);
  }
  if (trained !== null) {
    const derived = masks.derived ? "; the mask is derived, as the template marks none" : "";
    rows.push(["Trained", `${formatNumber(trained)} (${formatShare(total && trained / total)}${derived})`]);
  }
  if (report.trainer && report.kept) {
    const { num_rows, num_dropped, total_tokens, total_trained_tokens } = report.kept;
    const figures = `${formatCount(total_tokens, "token")} in ${formatCount(num_rows, "row")}, ${formatNumber(total_trained_tokens)} trained`;
    rows.splice(2, 0, ["Trainer", describeTrainer(report.trainer)]);
    rows.push(["After its cut", figures + (num_dropped > 0 ? `; ${formatCount(num_dropped, "row")} dropped` : "")]);
  } else if (report.length_basis === "model") {
    rows.push([
      "Trainer",
      "none; trainers mask and cut differently, so choose yours with --trainer or --trainer-config",
    ]);
  }
  if (masks.unknown) rows.push(["No mask", `${formatCount(masks.unknown, "row")}, for which it cannot be derived`]);
  const [most, nearlyAll] = [report.length_keeping_95_percent, report.length_keeping_99_percent];
  if (most !== null && nearlyAll !== null) {
    rows.push(["Whole rows", `95% at ${formatCount(most, "token")}, 99% at ${formatNumber(nearlyAll)}`]);
  }
  return table([], rows);
}

function datasets({ datasets: all = [] }: StatsReport): string | false {
  const rows = all.map((one) => [
    one.name,
    one.num_rows,
    one.num_rows_cut,
    one.num_dropped,
    one.total_tokens,
    one.total_trained_tokens,
  ]);
  return all.length > 1 && table(["Dataset", "Rows", "Cut", "Dropped", "Tokens", "Trained"], rows);
}

function groups({ group_by: column = "", groups: all = [], total_tokens: total }: StatsReport): string | false {
  const rows = all
    .slice(0, NUM_GROUPS_SHOWN)
    .map((group) => [
      group.value === null ? "(none)" : String(group.value).replace(/\s+/g, " ").slice(0, 60),
      group.num_instances,
      group.total_tokens,
      formatShare(total && group.total_tokens / total),
      group.total_trained_tokens ?? "-",
      "█".repeat(Math.ceil((group.total_tokens / (all[0].total_tokens || 1)) * (BAR_WIDTH / 2))),
    ]);
  const more =
    all.length > rows.length ? `\n… and ${formatNumber(all.length - rows.length)} more; --json lists them.` : "";
  return rows.length > 0 && table([column, "Rows", "Tokens", "", "Trained", ""], rows) + more;
}

function bars({ length_tables: { sequence = [] } }: StatsReport): string | false {
  const bins = histogram(sequence, 16);
  const most = Math.max(...bins.map(({ count }) => count));
  const width = Math.max(...bins.map(({ max }) => formatNumber(max).length));
  const rows = bins.map(({ min, max, count }) => [
    [min, max].map((end) => formatNumber(end).padStart(width)).join(" - "),
    count,
    "█".repeat(Math.ceil((count / most) * BAR_WIDTH)),
  ]);
  return rows.length > 0 && table(["Tokens", "Rows", ""], rows);
}

function summaries({ length_tables: tables }: StatsReport): string {
  const measures = (Object.keys(tables) as Measure[]).filter((measure) => !NOT_SUMMARIZED.includes(measure));
  const rows = measures.map((measure) => [
    MEASURES[measure],
    ...Object.entries(summarize(tables[measure])).map(([key, value]) =>
      value === null ? "-" : formatNumber(value, key === "mean" || key === "std" ? 1 : 0),
    ),
  ]);
  return table(["", ...Object.keys(summarize())], rows);
}

/** The maximum length that was asked for, among the powers of two that bear on this data. */
function cuts(report: StatsReport): string | false {
  const { count, max, "25%": short } = report.sequence_lengths_summary;
  if (max === null || short === null) return false;
  const limits = new Set(report.at_max_length ? [report.at_max_length.max_length] : []);
  for (let limit = 16; limit < 2 * Math.max(max, 16); limit *= 2) if (limit >= short) limits.add(limit);
  const withShare = (rows: number): string[] => [formatNumber(rows), formatShare(rows / count)];
  const rows = [...limits]
    .sort((a, b) => a - b)
    .map((limit) =>
      limit === report.at_max_length?.max_length
        ? report.at_max_length
        : costOfCut(report.length_tables, limit, report.overflow),
    )
    .map((cost) => [
      cost.max_length,
      ...withShare(cost.num_rows_cut),
      cost.num_rows_losing_all_trained ?? "-",
      cost.num_tokens_lost,
      formatShare(cost.padding_share),
    ]);
  return table(["Max length", "Rows cut", "", "Left untrained", "Tokens lost", "Padding"], rows);
}

function imageLimits({ image_limits: limits, total_tokens: total }: StatsReport): string | false {
  const rows = (limits?.others ?? [])
    .filter(({ tokens_saved: saved }) => saved > 0)
    .map(({ value, tokens_saved: saved }) => [value, saved, formatShare(saved / total)]);
  return (
    rows.length > 0 && table([`${limits?.key} (now ${formatNumber(limits?.value ?? 0)})`, "Tokens saved", ""], rows)
  );
}

function longest({ longest_rows: rows, data }: StatsReport): string | false {
  const shown = rows
    .slice(0, NUM_LONGEST_SHOWN)
    .map(({ row, line, file, id, length }) => [
      line === undefined ? `row ${row}` : data.num_files > 1 ? `${file}:${line}` : `line ${line}`,
      length,
      String(id ?? "").slice(0, 60),
    ]);
  return shown.length > 0 && table(["Longest rows", "Tokens", rows[0].id === undefined ? "" : "id"], shown);
}

/** Warnings about the whole dataset or the tokenizer have gone to standard error already. */
function skipped({ problems, problem_counts: counts }: StatsReport): string {
  const ofRows = problems.filter(({ at }) => at.row !== undefined);
  return rowProblemLines(ofRows, counts, problems.length - ofRows.length);
}
