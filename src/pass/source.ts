// A dataset together with how its rows are read, which also decides the columns that are decoded.

import { isRemote } from "../contracts/address";
import { InputError, unlessBadInput } from "../contracts/errors";
import type { DataOptions, SourceOptions } from "../contracts/options";
import type { Problem } from "../contracts/problem";
import type { Dataset } from "../core/datasets/dataset";
import { columnAt } from "../core/records/column";
import { namesIn } from "../core/records/mapping";
import type { DataRecord } from "../core/records/record";
import { columnsOf, columnsToDetect, detectShape, type Shape } from "../core/records/shape";
import type { Json } from "../json/value";
import type { JobContext } from "../worker/context";
import { openInput } from "./input";
import { readRow } from "./row";

export interface Source<Reading = Shape> {
  dataset: Dataset;
  reading: Reading;
  /** The files whose rows are read otherwise, by name. */
  readingByFile?: Record<string, Reading>;
  /** No others are decoded. Without it, all are. */
  columns?: string[];
  filter?: SourceFilter;
}

export interface SourceFilter {
  where: string;
  /** How rows are read, for a filter that counts their turns or tokens. */
  shapes?: Pick<Source, "reading" | "readingByFile">;
  /** A sentence that lists the columns, for errors. */
  columnsNote: string;
}

export function readingOf<Reading>(source: Omit<Source<Reading>, "dataset">, file: string): Reading {
  return source.readingByFile?.[file] ?? source.reading;
}

export function shapesOf({ reading, readingByFile = {} }: Omit<Source, "dataset">): Shape[] {
  return [reading, ...Object.values(readingByFile)];
}

export type ShapeOptions = Pick<DataOptions, "data" | "map">;

export interface SourceNeeds {
  /** The columns that the pass needs beside the shape's. */
  keep?: string[] | "all";
  detect?: typeof shapeOf;
}

/** Opens DATA for a pass over its records. */
export async function openSource(
  options: SourceOptions & ShapeOptions,
  context: JobContext,
  needs?: SourceNeeds,
): Promise<Source> {
  return detectSource(await openInput(options, context), options, needs);
}

/** Each local file is read in its own shape. The files of a Hub dataset have one, and are not fetched to see. */
export async function detectSource(
  dataset: Dataset,
  options: ShapeOptions,
  { keep = [], detect = shapeOf }: SourceNeeds = {},
): Promise<Source> {
  const shape = await detect(dataset, options);
  const readingByFile: Record<string, Shape> = {};
  const kinds = new Map<string, string>();
  for (const [index, file] of dataset.files.length > 1 ? dataset.files.entries() : []) {
    if (isRemote(file.name)) continue;
    const sample = dataset.sample(columnsToDetect({ ...options.map, ...pathsOf(shape) }), index);
    const alone = { ...dataset, files: [file], sample: () => sample };
    // A file of no known shape stays with the others', and its rows are then reported one by one.
    const own = await detect(alone, options).catch(unlessBadInput);
    const rows = await sample;
    if (!own || rows.length === 0) continue;
    const numRead = (candidate: Shape): number => rows.filter((row) => !readRow(row, candidate).problem).length;
    if (own.name !== shape.name || numRead(own) > numRead(shape)) readingByFile[file.name] = own;
    const [read] = rows.map((row) => readRow(row, own)).filter((row) => !row.problem);
    if (read && !kinds.has(kindOf(read.record))) kinds.set(kindOf(read.record), file.name);
  }
  if (kinds.size > 1) {
    throw new InputError({
      code: "mixed-kinds",
      message: `These files cannot be read as one dataset: ${[...kinds].map(([kind, file]) => `${file} holds ${kind}`).join(", and ")}.`,
      fix: "Name one file, or a glob of files of one kind.",
      at: { file: options.data },
    });
  }
  const shapes = shapesOf({ reading: shape, readingByFile });
  return {
    dataset,
    reading: shape,
    readingByFile,
    columns: keep === "all" ? undefined : [...new Set([...shapes.flatMap(columnsOf), ...keep])],
  };
}

const pathsOf = ({ columns }: Shape): Record<string, string> =>
  Object.fromEntries(Object.entries(columns).map(([field, { path }]) => [field, path]));

/** No trainer takes two of these together. */
export function kindOf({ kind }: DataRecord): string {
  return kind === "preference"
    ? "preference pairs"
    : kind === "unpaired"
      ? "labelled answers"
      : "texts or conversations";
}

export function sourceOf(dataset: Dataset, shape: Shape): Source {
  return { dataset, reading: shape, columns: columnsOf(shape) };
}

/** The first rows that can be read. Where there are rows and none can, the first one's fault is thrown. */
export async function sampleOf(dataset: Dataset, columns?: string[]): Promise<Json[]> {
  const sample = await dataset.sample(columns);
  const values = sample.flatMap((row) => (row.problem ? [] : [row.value]));
  if (values.length === 0 && sample[0]?.problem) throw new InputError(sample[0].problem);
  return values;
}

export async function shapeOf(dataset: Dataset, { data, map }: ShapeOptions): Promise<Shape> {
  const values = await sampleOf(dataset, columnsToDetect(map));
  return detectIn(dataset.files.length === 1 ? dataset.files[0].name : data, () => detectShape(values, map));
}

/** For a job that can do without: rows of no known shape can still be counted and browsed. */
export async function sourceOrProblem(
  dataset: Dataset,
  options: ShapeOptions,
): Promise<{ source?: Source; problem?: Problem }> {
  try {
    return { source: await detectSource(dataset, options) };
  } catch (error) {
    if (error instanceof InputError) return { problem: error.problem };
    throw error;
  }
}

/** A trainer reads rows by rules of its own, so it needs no known shape. */
export function trainerShape(shape: Shape | undefined, sample: Json[], trainerDataset = 0): Shape {
  const sampleKeys = namesIn(sample);
  return { name: "text", columns: { text: columnAt("text") }, turnKeys: {}, ...shape, trainerDataset, sampleKeys };
}

export async function trainerShapeOf(dataset: Dataset, options: ShapeOptions, trainerDataset = 0): Promise<Shape> {
  const sample = (await dataset.sample()).flatMap((row) => (row.problem ? [] : [row.value]));
  return trainerShape((await sourceOrProblem(dataset, options)).source?.reading, sample, trainerDataset);
}

/** Gives a detection's error the data's name. */
export function detectIn<Detected>(file: string, detect: () => Detected): Detected {
  try {
    return detect();
  } catch (error) {
    throw error instanceof InputError ? new InputError({ ...error.problem, at: { file } }) : error;
  }
}
