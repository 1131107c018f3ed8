// From a job's DATA to a dataset, wherever it is.
import { InputError } from "../contracts/errors";
import type { DataOptions, SourceOptions } from "../contracts/options";
import type { Dataset } from "../core/datasets/dataset";
import { openDataset } from "../core/datasets/open";
import { detectShape, type Shape } from "../core/records/shape";
import type { ByteSource } from "../io/byte-source";
import { localSources } from "../io/local";
import type { JobContext } from "./context";

export async function openInput(options: SourceOptions, context: JobContext): Promise<Dataset> {
  const sources = await sourcesOf(options, context);
  context.reads(sources.flatMap((source) => source.path ?? []));
  const dataset = await openDataset(sources);
  for (const warning of dataset.warnings) context.warn(warning);
  return dataset;
}

function sourcesOf({ data, split }: SourceOptions, context: JobContext): Promise<ByteSource[]> {
  return localSources(data, { split, warn: context.warn });
}

export async function shapeOf(dataset: Dataset, options: Pick<DataOptions, "data" | "map">): Promise<Shape> {
  const sample = await dataset.sample();
  const values = sample.flatMap((row) => (row.problem ? [] : [row.value]));
  const unreadable = sample.find((row) => row.problem)?.problem;
  if (values.length === 0 && unreadable) throw new InputError(unreadable);
  try {
    return detectShape(values, options.map);
  } catch (error) {
    throw error instanceof InputError ? new InputError({ ...error.problem, at: { file: options.data } }) : error;
  }
}
