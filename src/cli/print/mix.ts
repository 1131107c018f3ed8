import type { MixResult } from "../../contracts/mix";
import { formatCount, formatNumber, formatShare } from "../../contracts/wording";
import { UNITS } from "../../measures/mix-shares";
import type { Printers } from "./printer";
import { rowProblemLines, sections, table } from "./table";

function shares(result: MixResult): string {
  const { key } = UNITS[result.by];
  const rows = [...result.sources, { ...result, name: "All", repeats: undefined }].map((source) => [
    source.name,
    formatShare((source[key] ?? 0) / (result[key] ?? 1)),
    source.num_rows,
    source.total_tokens,
    source.total_trained_tokens ?? "-",
    source.repeats === undefined ? "" : `${formatNumber(source.repeats, 2)}×`,
  ]);
  return table(["Source", `Of ${result.by.replace("-", " ")}`, "Rows", "Tokens", "Trained", "Repeats"], rows);
}

function accounts({ sources }: MixResult): string {
  const rows = sources.map((source) => [
    source.name,
    source.num_read,
    source.num_used - source.num_validation,
    source.num_validation,
    source.num_not_drawn,
    source.num_dropped,
    Object.entries(source.dropped)
      .map(([code, count]) => `${code} ${formatNumber(count)}`)
      .join(", "),
  ]);
  return table(["Source", "Read", "Train", "Validation", "Not drawn", "Dropped", ""], rows);
}

function written(result: MixResult): string {
  const { path, validation, num_packed_rows: packed, fixed = {}, tokenizer } = result;
  const repairs = Object.entries(fixed).map(([code, count]) => `${code} ${formatNumber(count)}`);
  const lines = [
    `Counted with ${tokenizer.name}${tokenizer.built_in ? "; choose your model's with --tokenizer" : ""}.`,
    repairs.length > 0 &&
      `Repaired rows: ${repairs.join(", ")}.${path ? ` Every change is in ${result.fixed_out}.` : ""}`,
    path
      ? `Wrote ${formatCount(result.num_rows, "row")}${packed ? `, packed into ${formatNumber(packed)},` : ""} to ${path}.`
      : "Nothing was written.",
    path && validation && `Wrote ${formatCount(validation.num_rows, "row")} to ${validation.path}.`,
    path && `The dropped rows are in ${result.dropped_out}, and the dataset card is ${result.card}.`,
  ];
  return lines.filter(Boolean).join("\n");
}

export const mixPrinters: Printers = {
  mix: {
    text: (result) =>
      sections(
        rowProblemLines(result.problems, result.problem_counts, 0, { "row-mended": "had to be mended" }),
        accounts(result),
        shares(result),
        written(result),
      ),
  },
};
