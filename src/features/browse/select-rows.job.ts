import { existsSync } from "node:fs";
import { appendFile, mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { JobOptions } from "../../contracts/job";
import { MEASURES } from "../../contracts/measures";
import type { selectRowsJob } from "../../contracts/rows";
import { needsLengths } from "../../contracts/rows-view";
import { hasTrainer } from "../../contracts/trainer-names";
import type { Dataset } from "../../core/datasets/dataset";
import type { EncoderSpec } from "../../core/encode/spec";
import { digestOf } from "../../io/digest";
import { readFileRange } from "../../io/local";
import type { ChunkRows } from "../../pass/chunk-rows";
import { filtered } from "../../pass/filter";
import { openInput } from "../../pass/input";
import { definePass, runPass } from "../../pass/pass";
import type { PassRun } from "../../pass/pass-run";
import { detectSource, type Source, trainerShapeOf } from "../../pass/source";
import { loadTrainingModel, withMediaColumns } from "../../pass/training";
import type { JobContext, JobHandler } from "../../worker/context";
import { mapChunks } from "../../worker/pool";
import { defineTask } from "../../worker/task";
import { draftOf, folderOf } from "./cache";
import { lengthsPass } from "./lengths-pass";
import { searchBlock } from "./search";
import { type LengthPairs, selectByLength } from "./select";

const PIECE_IN_BYTES = 4 << 20;

/** Each pass over the data is kept, so another range or order of the same rows reads only their lengths. */
export const run: JobHandler<typeof selectRowsJob> = async (options, context) => {
  const { query } = options;
  const dataset = await openInput(options, { ...context, warn: () => {} });
  const folder = folderOf(options.key, context);
  const cached = async (decisive: unknown[], build: (draft: string) => Promise<void>): Promise<string> => {
    const name = digestOf(decisive);
    const path = join(folder, name);
    if (existsSync(path)) return name;
    const draft = draftOf(path);
    try {
      await build(draft);
      if (!existsSync(path)) await rename(draft, path);
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
    return name;
  };

  const searched = query.search
    ? await cached(["search", query.search], (draft) => writeFile(draft, search(dataset, options, context)))
    : undefined;
  const indexesIn = async (list: string | undefined): Promise<Uint32Array | undefined> =>
    list === undefined ? undefined : new Uint32Array(new Uint8Array(await readFile(join(folder, list))).buffer);
  const shaped = async (): Promise<Source> =>
    hasTrainer(options) ? { dataset, reading: await trainerShapeOf(dataset, options) } : detectSource(dataset, options);
  const loadModel = (): Promise<EncoderSpec> => loadTrainingModel(options, { ...context, warn: () => {} });

  let found = searched;
  if (query.where) {
    const taken = await filtered<Source<undefined>>([{ dataset, reading: undefined, columns: [] }], query.where, {
      model: loadModel,
      shaped,
    });
    found = await cached([searched, taken.sources[0].filter, taken.filterModel?.fingerprint], async (draft) => {
      const rows = runPass(
        filterPass,
        { ...taken, setup: undefined },
        { ...options, maxProblems: 1, mayBeEmpty: true },
        context,
      );
      await writeFile(draft, matches(rows, await indexesIn(searched)));
    });
  }
  let name = found;
  if (name === undefined || needsLengths(query)) {
    const [source, model] = [await shaped(), await loadModel()];
    const lengths = await cached(["lengths", source.reading, source.readingByFile, model.fingerprint], (draft) =>
      measure(draft, withMediaColumns(source, model, options.data), model, options, context),
    );
    name = await cached([lengths, found, query], async (draft) => {
      const among = await indexesIn(found);
      const file = Object.hasOwn(MEASURES, query.measure) ? join(folder, lengths, query.measure) : "";
      await writeFile(draft, await selectByLength(pairsIn(file), query, among));
    });
  }
  return { name, numRows: (await stat(join(folder, name))).size / 4 };
};

type Options = JobOptions<typeof selectRowsJob>;

const searchTask = defineTask({
  job: "select-rows",
  phase: "Searching",
  start: async (search: string) => ({ chunk: (block) => searchBlock(block, search) }),
});

async function* search(dataset: Dataset, { query, workers }: Options, context: JobContext): AsyncIterable<Uint8Array> {
  for await (const { result, origin } of mapChunks(
    { task: searchTask, setup: query.search, dataset, workers },
    context,
  )) {
    yield new Uint8Array(result.map((index) => index + origin.rowsBefore).buffer);
  }
}

const filterPass = definePass({
  job: "select-rows",
  phase: "Filtering",
  start: async (_: undefined) => ({
    chunk: (rows: ChunkRows<undefined>) =>
      Uint32Array.from(rows.indexes().filter((index) => !rows.block.row(index).problem)),
  }),
});

/** `among` is sorted, and narrows them. */
async function* matches(rows: PassRun<Uint32Array>, among?: Uint32Array): AsyncIterable<Uint8Array> {
  let next = 0;
  const isAmong = (row: number): boolean => {
    while (among && among[next] < row) next++;
    return !among || among[next] === row;
  };
  for await (const { result, origin } of rows)
    yield new Uint8Array(result.map((index) => index + origin.rowsBefore).filter(isAmong).buffer);
}

async function measure(
  folder: string,
  source: Source,
  model: EncoderSpec,
  options: Options,
  context: JobContext,
): Promise<void> {
  await mkdir(folder);
  const rows = runPass(
    lengthsPass,
    { sources: [source], setup: model },
    { ...options, maxProblems: 1, mayBeEmpty: true },
    context,
  );
  for await (const { result, origin } of rows) {
    for (const [, pairs] of result) for (let at = 0; at < pairs.length; at += 2) pairs[at] += origin.rowsBefore;
    await Promise.all(result.map(([name, pairs]) => appendFile(join(folder, name), new Uint8Array(pairs.buffer))));
  }
}

/** There is no file for a measure that no row has. */
async function* pairsIn(file: string): LengthPairs {
  const size = existsSync(file) ? (await stat(file)).size : 0;
  for (let offset = 0; offset < size; offset += PIECE_IN_BYTES) {
    const bytes = await readFileRange(file, offset, Math.min(PIECE_IN_BYTES, size - offset));
    yield new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  }
}
