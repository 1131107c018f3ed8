// The dataset card of a mix. Like the manifest, it holds no time, machine or folder.
import type { MixResult } from "../../contracts/mix";
import { formatCount, formatNumber, formatShare } from "../../contracts/wording";
import { UNITS } from "../../measures/mix-shares";
import type { MixOutputs } from "./outputs";

/** Users' text stays text in Markdown. */
const escaped = (text: string): string => text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>|&~!#$]/g, "\\$&");

function tableOf(head: string[], rows: string[][]): string {
  const rule = head.map((_, column) => (column === 0 ? "---" : "--:"));
  return [head, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export function cardOf(result: MixResult, { splits, format }: MixOutputs, settings: Record<string, unknown>): string {
  const { sources, validation, by } = result;
  const files = splits.map(({ name }, index) => ({ split: index === 0 ? "train" : "validation", path: name }));
  const front = `---\nconfigs: ${JSON.stringify([{ config_name: "default", data_files: files }])}\n---\n`;
  const figure = (count: number | null): string => (count === null ? "-" : formatNumber(count));
  const amountOf = (totals: MixResult | MixResult["sources"][number]): number => totals[UNITS[by].key] ?? 0;
  const mixed = sources.map((source) => [
    escaped(source.name),
    formatShare(amountOf(source) / amountOf(result)),
    ...[source.num_rows, source.total_tokens, source.total_trained_tokens].map(figure),
    formatNumber(source.repeats, 2),
  ]);
  const codes = [...new Set(sources.flatMap(({ dropped }) => Object.keys(dropped)))];
  const accounts = sources.map(({ name, num_read, num_used, num_validation, num_not_drawn, dropped }) => [
    escaped(name),
    ...[
      num_read,
      num_used - num_validation,
      num_validation,
      num_not_drawn,
      ...codes.map((code) => dropped[code] ?? 0),
    ].map(figure),
  ]);
  const apart = validation ? ` ${formatCount(validation.num_rows, "more row")} are set apart for validation.` : "";
  const used = Object.entries(settings).filter(
    ([, value]) => value !== undefined && !/^(\[\]|\{\}|false)$/.test(JSON.stringify(value)),
  );
  return `${[
    `${format === "saved" ? "" : front}# Training mix`,
    `${formatCount(result.num_rows, "row")} with ${formatCount(result.total_tokens, "token")}, from ${formatCount(sources.length, "source")}.${apart} Made with Tokenloom.`,
    "## Sources",
    tableOf(["Source", `Share of ${UNITS[by].noun}s`, "Rows", "Tokens", "Trained tokens", "Repeats"], mixed),
    "Each source's own licence applies to its rows.",
    "## What became of the rows",
    tableOf(
      ["Source", "Read", "Train", "Validation", "Not drawn", ...codes.map((code) => `Dropped: ${code}`)],
      accounts,
    ),
    "## Settings",
    used
      .map(
        ([name, value]) => `- ${escaped(name)}: ${escaped(typeof value === "string" ? value : JSON.stringify(value))}`,
      )
      .join("\n"),
  ].join("\n\n")}\n`;
}
