// A dataset together with how its rows are read, which also decides the columns that are decoded.
import { InputError } from "../contracts/errors";
import type { DataOptions, SourceOptions } from "../contracts/options";
import type { Problem } from "../contracts/problem";
import type { Dataset } from "../core/datasets/dataset";
import { columnsOf, columnsToDetect, detectShape, type Shape } from "../core/records/shape";
import type { Json } from "../json/value";
import type { JobContext } from "../worker/context";
import { startSpareThread } from "../worker/threads";
import { openInput } from "./input";

export interface Source<Reading = Shape> {
  dataset: Dataset;
  reading: Reading;
  /** The files whose rows are read otherwise, by name. */
  readingByFile?: Record<string, Reading>;
  /** No others are decoded. Without it, all are. */
  columns?: string[];
}

export function readingOf<Reading>(source: Omit<Source<Reading>, "dataset">, file: string): Reading {
  return source.readingByFile?.[file] ?? source.reading;
}

export type ShapeOptions = Pick<DataOptions, "data" | "map">;

/** Opens DATA for a pass over its records. `keep` names the columns that the pass needs beside the shape's. */
export async function openSource(
  options: SourceOptions & ShapeOptions & { workers?: number },
  context: JobContext,
  { keep = [], detect = shapeOf }: { keep?: string[] | "all"; detect?: typeof shapeOf } = {},
): Promise<Source> {
  const dataset = await openInput(options, context);
  startSpareThread(dataset.sizeInBytes, options.workers);
  return sourceOf(dataset, await detect(dataset, options), keep);
}

export function sourceOf(dataset: Dataset, shape: Shape, keep: string[] | "all" = []): Source {
  return { dataset, reading: shape, columns: keep === "all" ? undefined : [...columnsOf(shape), ...keep] };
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
export async function shapeOrProblem(
  dataset: Dataset,
  options: ShapeOptions,
): Promise<{ shape?: Shape; problem?: Problem }> {
  try {
    return { shape: await shapeOf(dataset, options) };
  } catch (error) {
    if (error instanceof InputError) return { problem: error.problem };
    throw error;
  }
}

/** Gives a detection's error the data's name. */
export function detectIn<Detected>(file: string, detect: () => Detected): Detected {
  try {
    return detect();
  } catch (error) {
    throw error instanceof InputError ? new InputError({ ...error.problem, at: { file } }) : error;
  }
}
