// The one way over the rows of one source or several.

import { setImmediate as letMessagesIn } from "node:timers/promises";
import type { Control } from "../contracts/job";
import type { Chunk, ChunkOptions, Dataset, RowBlock } from "../core/datasets/dataset";
import { readChunk } from "../core/datasets/read-chunk";
import type { EncoderSpec } from "../core/encode/spec";
import type { Shape } from "../core/records/shape";
import { type ChunkOutcome, type ChunkWork, type LooseOutcome, mapChunks, withOrigins } from "../worker/pool";
import { defineTask, type Task } from "../worker/task";
import { ChunkRows } from "./chunk-rows";
import { type Counted, type PassOptions, PassRun } from "./pass-run";
import { readingOf, type Source } from "./source";

export interface PassSetup<Setup, Reading = Shape> {
  setup: Setup;
  sources: Omit<Source<Reading>, "dataset">[];
  maxProblems: number;
  /** For the sources' filters, if they count tokens. */
  filterModel?: EncoderSpec;
}

interface PassInputs<Setup, Reading> {
  sources: Source<Reading>[];
  setup: Setup;
  filterModel?: EncoderSpec;
}

export type SourceChunk = Chunk & { source: number };

export type Pass<Setup, Result, Final = never, Reading = Shape> = Task<
  PassSetup<Setup, Reading>,
  Counted<Result>,
  Final
>;

/** `start` is called once in each thread, with a clone of the setup. Positions count from the chunk's start. */
export function definePass<Setup, Result, Final = never, Reading = Shape>(pass: {
  job: string;
  phase: string;
  start(setup: Setup): Promise<{ chunk(rows: ChunkRows<Reading>, source: number): Result; finish?(): Final }>;
}): Pass<Setup, Result, Final, Reading> {
  return defineTask({
    ...pass,
    async start(given: PassSetup<Setup, Reading>) {
      const { chunk, finish } = await pass.start(given.setup);
      const rowsOf = await startRows(given);
      return {
        chunk(block, planned) {
          const { source } = planned as SourceChunk;
          const rows = rowsOf(block, planned);
          const [value, counts] = [chunk(rows, source), rows.counts()];
          if (counts.numUsed === 0 && counts.numFiltered)
            counts.columnsNote = given.sources[source].filter?.columnsNote;
          return { value, rows: counts, source };
        },
        finish,
      };
    },
  });
}

/** Gives the function that makes a block into the rows that a pass takes. */
export async function startRows<Reading>({
  sources,
  maxProblems,
  filterModel,
}: Omit<PassSetup<unknown, Reading>, "setup">): Promise<(block: RowBlock, chunk: Chunk) => ChunkRows<Reading>> {
  const encoder = filterModel && (await (await import("../core/encode/create")).createEncoder(filterModel));
  const filters = await Promise.all(
    sources.map(async ({ filter }) => filter && (await import("./filter")).startFilter(filter, encoder)),
  );
  return (block, planned) => {
    const { source = 0, file, times } = planned as SourceChunk;
    const rows = new ChunkRows(block, readingOf(sources[source], file), maxProblems, undefined, times);
    filters[source]?.(rows, file);
    return rows;
  };
}

/** Runs a pass on every core. Results come in the order of the rows. */
export function runPass<Setup, Result, Final, Reading>(
  pass: Pass<Setup, Result, Final, Reading>,
  inputs: PassInputs<Setup, Reading> & { onFinal?(final: Final): void },
  options: PassOptions,
  control: Control,
): PassRun<Result> {
  return new PassRun(mapChunks(workOf(pass, inputs, options), control, inputs.onFinal), options);
}

/** The first half of `runPass`, for a job that can be done in parts. `PassRun` is the second. */
export function workOf<Setup, Result, Final, Reading>(
  task: Pass<Setup, Result, Final, Reading>,
  { sources, setup, filterModel }: PassInputs<Setup, Reading>,
  { maxProblems, workers }: PassOptions,
): ChunkWork<PassSetup<Setup, Reading>, Counted<Result>, Final> {
  return {
    task,
    setup: { setup, sources: sources.map(({ dataset: _, ...rest }) => rest), maxProblems, filterModel },
    dataset: joined(sources),
    workers,
  };
}

/** Goes over the rows `[start, end)` in this thread. Earlier rows are counted, not parsed. */
export function runPassHere<Result, Reading>(
  chunk: (rows: ChunkRows<Reading>) => Result,
  { source, start = 0, end = Infinity }: { source: Source<Reading>; start?: number; end?: number },
  options: PassOptions,
  { signal }: Control,
): PassRun<Result> {
  async function* blocks(): AsyncGenerator<LooseOutcome<[RowBlock, Reading]>> {
    for await (const planned of chunksOf([source], { rows: { start, end } })) {
      const block = await readChunk(planned);
      const { file, rowsBefore } = planned;
      yield {
        result: [block, readingOf(source, file)],
        numRows: block.numRows,
        numLines: block.numLines,
        file,
        rowsBefore,
      };
    }
  }
  async function* outcomes(): AsyncGenerator<ChunkOutcome<Counted<Result>>> {
    for await (const { result, origin, numRows } of withOrigins(blocks())) {
      await letMessagesIn();
      signal.throwIfAborted();
      const inChunk = (row: number): number => Math.min(Math.max(row - origin.rowsBefore, 0), numRows);
      const rows = new ChunkRows(...result, options.maxProblems, { start: inChunk(start), end: inChunk(end) });
      yield { result: { value: chunk(rows), rows: rows.counts(), source: 0 }, origin, numRows };
      if (origin.rowsBefore + numRows >= end) return;
    }
  }
  return new PassRun(outcomes(), options);
}

/** Its chunks are `SourceChunk`s. */
export function joined<Reading>(sources: Source<Reading>[]): Dataset {
  const datasets = sources.map(({ dataset }) => dataset);
  const sizeInBytes = datasets.reduce((sum, dataset) => sum + (dataset.sizeInBytes ?? Number.NaN), 0);
  return {
    ...datasets[0],
    files: datasets.flatMap(({ files }) => files),
    sizeInBytes: Number.isNaN(sizeInBytes) ? undefined : sizeInBytes,
    sample: () => datasets[0].sample(sources[0].columns),
    chunks: (options) => chunksOf(sources, options),
  };
}

/** Each source's rows count from its own start. */
async function* chunksOf<Reading>(sources: Source<Reading>[], options: ChunkOptions = {}): AsyncGenerator<SourceChunk> {
  let { files } = options;
  for (const [source, { dataset, columns }] of sources.entries()) {
    let restart = source > 0 && !files?.start ? { rowsBefore: 0 } : undefined;
    for await (const chunk of dataset.chunks({ ...options, columns, files })) {
      yield { ...chunk, ...restart, source };
      restart = undefined;
    }
    const rest = (file: number): number => Math.max(file - dataset.files.length, 0);
    files &&= { start: rest(files.start), end: rest(files.end) };
  }
}
