import { join } from "node:path";
import { InputError } from "../../contracts/errors";
import type { JobOptions } from "../../contracts/job";
import type { Problem } from "../../contracts/problem";
import type { rowsJob } from "../../contracts/rows";
import { PAGE_SIZE_IN_ROWS, type RowSummary, type RowsStatus } from "../../contracts/rows-view";
import { hasTrainer } from "../../contracts/trainer-names";
import type { Dataset, Row } from "../../core/datasets/dataset";
import { RowIndex } from "../../core/datasets/row-index";
import type { Encoder } from "../../core/encode/encoder";
import type { Shape } from "../../core/records/shape";
import { readFileRange } from "../../io/local";
import { openInput } from "../../pass/input";
import { readingOf, type Source, sourceOrProblem, trainerShapeOf } from "../../pass/source";
import type { JobContext, JobHandler } from "../../worker/context";
import { draftOf, folderOf, keyOf, sweep } from "./cache";
import { detailOf, summaryOf } from "./present";

type Options = JobOptions<typeof rowsJob>;

/** The index grows in slices of this time, so that a request for rows never waits long. */
const SLICE_IN_MS = 25;
/** Opening comes before tidying. */
const SWEEP_DELAY_IN_MS = 2000;

interface Session {
  source: string;
  key: string;
  dataset: Dataset;
  index: RowIndex;
  warnings: Problem[];
  failure?: Problem;
  isStale: boolean;
  checkedInMs: number;
  reading?: { map: string; source?: Source };
}

/** A warm process serves one browser. */
let current: Session | undefined;

export const run: JobHandler<typeof rowsJob> = async (options, context) => {
  const session = await sessionFor(options, context);
  const folder = folderOf(session.key, context);
  const source = await sourceFor(session, options);
  const shapeOf = ({ at }: Row): Shape | undefined => source && readingOf(source, at.file);
  const encoder = options.countTokens ? await encoderFor(options, context) : undefined;
  const deadline = performance.now() + SLICE_IN_MS;
  await extend(session, options.indexTo ?? 1, context, () => performance.now() < deadline);

  const rowAt = async (index: number): Promise<Row | undefined> => {
    const row = await session.index.row(index);
    if (row) return row;
    await extend(session, index + 1, context);
    return session.index.row(index);
  };
  let page: RowSummary[] | undefined;
  if (options.page) {
    const { start, selection, search } = options.page;
    const indexes = selection
      ? await selected(join(folder, selection), start)
      : Array.from({ length: PAGE_SIZE_IN_ROWS }, (_, offset) => start + offset);
    const summaries = new Map<number, RowSummary>();
    // In the order of the file, so that rows of one chunk come from one read.
    for (const index of indexes.toSorted((a, b) => a - b)) {
      const row = await rowAt(index);
      if (row) summaries.set(index, summaryOf(row, search, shapeOf(row), encoder));
    }
    page = indexes.flatMap((index) => summaries.get(index) ?? []);
  }
  const row = options.row === undefined ? undefined : await rowAt(options.row - 1);
  return {
    status: statusOf(session, encoder),
    page,
    detail: row && detailOf(row, options.wholeText, shapeOf(row), encoder, options.mediaDir),
  };
};

async function sessionFor({ data, config, split }: Options, context: JobContext): Promise<Session> {
  const source = JSON.stringify([data, config, split]);
  if (current?.source === source && current.index.isOnDisk) return current;
  const warnings: Problem[] = [];
  // A file that is still being written can be browsed as it was, so a change is no failure here.
  const dataset = await openInput(
    { data, config, split },
    { ...context, reads: () => {}, warn: (problem) => warnings.push(problem) },
  );
  const key = keyOf(dataset);
  const path = join(folderOf(key, context), "index");
  current = {
    source,
    key,
    dataset,
    index: new RowIndex(dataset, path, draftOf(path)),
    warnings,
    isStale: false,
    checkedInMs: 0,
  };
  setTimeout(() => sweep(context), SWEEP_DELAY_IN_MS).unref();
  return current;
}

async function sourceFor(session: Session, options: Options): Promise<Source | undefined> {
  const { dataset } = session;
  const map = JSON.stringify([options.map ?? {}, hasTrainer(options)]);
  if (session.reading?.map !== map && hasTrainer(options))
    session.reading = { map, source: { dataset, reading: await trainerShapeOf(dataset, options) } };
  if (session.reading?.map !== map)
    session.reading = { map, source: (await sourceOrProblem(session.dataset, options)).source };
  return session.reading.source;
}

/** The first rows are shown before any of this code is loaded. */
async function encoderFor(options: Options, context: JobContext): Promise<Encoder> {
  const [{ loadTrainingModel }, { createEncoder }] = await Promise.all([
    import("../../pass/training"),
    import("../../core/encode/create"),
  ]);
  return createEncoder(await loadTrainingModel(options, context));
}

/** The rows before a fault in the file stay readable. */
async function extend(
  session: Session,
  numRows: number,
  { signal }: JobContext,
  hasTime = (): boolean => true,
): Promise<void> {
  const { index } = session;
  try {
    while (
      index.numRows < numRows &&
      !index.isComplete &&
      !session.failure &&
      !signal.aborted &&
      (index.numRows === 0 || hasTime())
    )
      await index.extend();
  } catch (error) {
    if (error instanceof InputError) session.failure = error.problem;
    else {
      current = undefined;
      throw error;
    }
  }
}

async function selected(file: string, start: number): Promise<number[]> {
  const bytes = await readFileRange(file, start * 4, PAGE_SIZE_IN_ROWS * 4);
  return [...new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4)];
}

function statusOf(session: Session, encoder?: Encoder): RowsStatus {
  const { key, dataset, index, warnings, failure } = session;
  const isLocal = dataset.files.every(({ path }) => path !== undefined);
  // Looking at a thousand shards takes a while, so with more files it is done less often.
  if (isLocal && Date.now() - session.checkedInMs >= dataset.files.length - 1) {
    session.isStale ||= keyOf(dataset) !== key;
    session.checkedInMs = Date.now();
  }
  return {
    key,
    format: dataset.format,
    shape: session.reading?.source?.reading.name,
    numFiles: dataset.files.length,
    sizeInBytes: dataset.sizeInBytes,
    isLocal,
    numRows: dataset.numRows ?? index.numRows,
    isCountFinal: dataset.numRows !== undefined || index.isComplete,
    isSettled: index.isComplete || failure !== undefined,
    indexedInBytes: index.indexedInBytes,
    isStale: session.isStale,
    warnings,
    failure,
    tokenizer: encoder?.tokenizer.info.name,
  };
}
