// A row of one of the datasets that a trainer's config names, as its text now stands.
import { basename } from "node:path";
import type * as vscode from "vscode";
import { InputError } from "../../contracts/errors";
import type { RowPlace } from "../../contracts/preview-view";
import type { Problem } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import { rowsJob } from "../../contracts/rows";
import { formatNumber } from "../../contracts/wording";
import type { WarmRequest } from "../jobs";
import type { Services } from "../services";
import { describeConfig, refInConfig, whyNoDataset } from "../trainers/describe";

/** Rows count from 1. A `dataset` that the config no longer names stands for its first. */
export interface ConfigRow {
  config: vscode.TextDocument;
  dataset?: string;
  number: number;
}

export interface ShownRow {
  title: string;
  json: string;
  /** The rest is for a config's row. */
  source?: DatasetRef & { rowFile?: string };
  place?: RowPlace;
  problem?: Problem;
}

export async function readConfigRow(services: Services, row: ConfigRow, request: WarmRequest): Promise<ShownRow> {
  const { jobs, datasets } = services;
  const file = row.config.uri.fsPath;
  const options = await datasets.options({ data: file });
  const described = await describeConfig(jobs, options, request);
  const dataset = described.datasets.find(({ name }) => name === row.dataset) ?? described.datasets.at(0);
  const empty = { title: basename(file), json: "" };
  if (!dataset) return { ...empty, problem: whyNoDataset(file, described) };
  const place = { dataset: dataset.name, number: row.number, isLast: true };
  if (dataset.problem) return { ...empty, place, problem: dataset.problem };
  const source = refInConfig(file, dataset);
  const wanted = { ...source, split: source.split?.replace(/\[.*/, ""), wholeText: true };
  try {
    const { detail, status } = await jobs.warm(rowsJob, { ...wanted, row: row.number, indexTo: row.number }, request);
    if (!detail && row.number > 1) return readConfigRow(services, { ...row, number: 1 }, request);
    if (!detail) {
      const message = `${dataset.name} has no rows.`;
      throw new InputError(status.failure ?? { code: "no-usable-row", message, at: dataset.at });
    }
    return {
      title: `${basename(file)}: row ${formatNumber(row.number)}`,
      json: detail.raw.text,
      source: { ...source, rowFile: detail.at.file },
      place: { ...place, isLast: status.isCountFinal && row.number >= status.numRows },
    };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const { message, at } = error.problem;
    const ofLine = { message: `The dataset ${dataset.name} cannot be read. ${message}`, at: dataset.at };
    return { ...empty, place, problem: { ...error.problem, ...(at.line === undefined && ofLine) } };
  }
}
