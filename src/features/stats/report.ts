import { type LengthTables, ROLE_MEASURES, type RoleMeasure } from "../../contracts/measures";
import type { LengthOptions, ModelOptions } from "../../contracts/options";
import type { StatsReport, Summary } from "../../contracts/stats";
import type { TrainerInfo } from "../../contracts/trainers";
import { type Json, numberOf } from "../../json/value";
import { costOfCut } from "../../measures/cut";
import { lengthKeeping, summarize, totalOf } from "../../measures/summary";
import type { RowCounts } from "../../pass/chunk-rows";
import { noFigures, sumOf } from "./kept-tally";
import { completionKeys, messagesKeys } from "./open-instruct";
import type { Tally } from "./tally";

/** What a report says of its inputs. */
export type ReportHead = Pick<StatsReport, "data" | "shape" | "tokenizer" | "model_max_length">;

export function buildReport(
  { model_max_length, ...head }: ReportHead,
  tally: Tally,
  rows: RowCounts,
  options: LengthOptions & Pick<ModelOptions, "trainOn">,
): StatsReport {
  const tables = tally.tables();
  const { sequence = [], shorter_sequence = [], trained } = tables;
  const wasEncoded = tally.numTemplateErrors > 0 || Object.keys(tally.maskSources).length > 0;
  return {
    format_version: 1,
    ...head,
    num_instances: rows.numUsed,
    ...messagesKeys(
      tables,
      tally.longest.total.map(({ id, row }) => (id === undefined ? row : plainId(id))),
    ),
    ...completionKeys(tables),
    ...summaries(tables, ["prompt", "text", "chosen", "rejected"]),
    ...(tally.isTemplated && { templated_lengths_summary: summarize(sequence) }),
    ...summaries(tables, ["trained"]),
    ...(tables.turns && { role_lengths_summaries: roleSummaries(tables) }),
    length_basis: wasEncoded || head.shape === "tokenized" ? "model" : "content",
    sequence_lengths_summary: summarize(sequence),
    total_tokens: totalOf(sequence) + totalOf(shorter_sequence),
    total_trained_tokens: trained ? totalOf(trained) : null,
    total_image_tokens: totalOf(tables.image_tokens ?? []),
    num_images: summarize(tables.image_tokens).count,
    ...(tally.namesFiles && { reads_image_files: true }),
    ...(tally.imageLimits && { image_limits: tally.imageLimits }),
    train_on: options.trainOn,
    mask_sources: tally.maskSources,
    length_keeping_95_percent: lengthKeeping(sequence, 95),
    length_keeping_99_percent: lengthKeeping(sequence, 99),
    model_max_length,
    overflow: options.overflow,
    ...(options.maxLength !== undefined && { at_max_length: costOfCut(tables, options.maxLength, options.overflow) }),
    longest_rows: tally.longest.sequence.map(({ id, ...row }) =>
      id === undefined ? row : { ...row, id: plainId(id) },
    ),
    num_skipped: rows.numSkipped,
    num_template_errors: tally.numTemplateErrors,
    problem_counts: rows.counts,
    problems: rows.problems,
    length_tables: tables,
  };
}

export interface ReportTrainer {
  info: TrainerInfo;
  overflow: LengthOptions["overflow"];
  datasets: { name: string; data: string }[];
}

export function buildTrainerReport(
  head: ReportHead,
  tally: Tally,
  rows: RowCounts,
  { info, overflow, datasets }: ReportTrainer,
): StatsReport {
  const maxLength = info.max_length ?? undefined;
  const report = buildReport(head, tally, rows, { maxLength, overflow, trainOn: "assistant" });
  const each = datasets.map((dataset, index) => ({ ...dataset, ...(tally.kept[index] ?? noFigures()) }));
  const kept = sumOf(each);
  const room = kept.num_sequences * (maxLength ?? 0);
  const padding = Math.max(room - kept.total_tokens, 0);
  return {
    ...report,
    train_on: report.total_trained_tokens === report.total_tokens ? "all" : "assistant",
    trainer: info,
    kept,
    datasets: each,
    num_dropped: kept.num_dropped,
    at_max_length: report.at_max_length && {
      ...report.at_max_length,
      num_rows_losing_all_trained: Math.max(
        kept.num_rows_losing_all_trained,
        kept.num_dropped > 0 ? (report.at_max_length.num_rows_losing_all_trained ?? 0) : 0,
      ),
      num_tokens_lost: kept.num_tokens_lost,
      num_padding_tokens: padding,
      padding_share: room && padding / room,
    },
  };
}

function summaries(tables: LengthTables, measures: (keyof LengthTables)[]): Record<string, Summary> {
  const present = measures.filter((measure) => tables[measure]);
  return Object.fromEntries(present.map((measure) => [`${measure}_lengths_summary`, summarize(tables[measure])]));
}

function roleSummaries(tables: LengthTables): Record<string, Summary> {
  const roles = (Object.keys(ROLE_MEASURES) as RoleMeasure[]).filter((role) => tables[role]);
  return Object.fromEntries(roles.map((role) => [role, summarize(tables[role])]));
}

function plainId(id: Json): string | number {
  const number = typeof id === "bigint" ? undefined : numberOf(id);
  return number !== undefined && Number.isFinite(number) ? number : String(id);
}
