// From a job's DATA to a dataset, wherever it is.

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isRemote } from "../contracts/address";
import { CONTAINER } from "../contracts/file-names";
import type { SourceOptions } from "../contracts/options";
import type { Dataset } from "../core/datasets/dataset";
import { openDataset } from "../core/datasets/open";
import type { ByteSource } from "../io/byte-source";
import { fileSource, localSources } from "../io/local";
import { standardInput } from "../io/standard-input";
import type { JobContext } from "../worker/context";

export interface InputNeeds {
  /** The job goes through the rows more than once, so what comes through a pipe is first saved to a file. */
  rereads?: boolean;
}

export async function openInput(options: SourceOptions, context: JobContext, needs: InputNeeds = {}): Promise<Dataset> {
  const sources = await sourcesOf(options, context);
  context.reads(sources.flatMap((source) => source.path ?? []));
  const isPipe = !isRemote(options.data) && sources.length === 1 && !sources[0].path;
  const { data, config, split } = options;
  const wanted = CONTAINER.test(data.replace(/\?.*/, "")) ? { config, split } : {};
  const dataset = await openDataset(needs.rereads && isPipe ? [await saved(sources[0], context)] : sources, { wanted });
  for (const warning of dataset.warnings) context.warn(warning);
  return dataset;
}

async function sourcesOf(options: SourceOptions, context: JobContext): Promise<ByteSource[]> {
  const { data, config, split } = options;
  if (!isRemote(data)) return localSources(data, { config, split, warn: context.warn, stdin: standardInput() });
  return (await import("../remote/sources")).remoteSources(options, context);
}

async function saved(pipe: ByteSource, context: JobContext): Promise<ByteSource> {
  const path = join(await context.scratchFolder(), "input");
  await writeFile(path, pipe.stream(), { signal: context.signal });
  return { ...(await fileSource(path)), name: pipe.name };
}
