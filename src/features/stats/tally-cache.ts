// The tallies of a dataset's chunks from its last run, so that only new or changed rows are tokenized.

import { randomUUID } from "node:crypto";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { digestOf } from "../../io/digest";
import { settledStamp } from "../../io/file-stamps";
import { FrameReader, FrameWriter } from "../../io/frames";
import { pruneFolder } from "../../io/prune";
import type { PassSetup } from "../../pass/pass";
import type { Counted } from "../../pass/pass-run";
import { buildStamp } from "../../worker/build-stamp";
import type { JobContext } from "../../worker/context";
import { type ChunkOutcome, type ChunkWork, mapChunks } from "../../worker/pool";
import type { StatsChunk, StatsSetup } from "./stats-pass";

const CACHE_SIZE_IN_BYTES = 2e9;

type Work = ChunkWork<PassSetup<StatsSetup>, Counted<StatsChunk>>;
type Outcome = ChunkOutcome<Counted<StatsChunk>>;
/** Outcomes in order, then a tail with the state of the files when they were read, if it can be trusted. */
type Frame = Outcome | { filesState: string | undefined };

interface Earlier {
  reader: FrameReader;
  offsets: Map<string, number>;
  filesState: string | undefined;
}

/** The outcomes of `mapChunks`, each with its tally. A cache that cannot be read or written only costs time. */
export async function* cachedTallies(work: Work, context: JobContext): AsyncGenerator<Outcome> {
  const { dataset, setup } = work;
  if (dataset.files.some(({ path }) => !path)) return yield* mapChunks(work, context);
  const folder = join(context.environment.cacheFolder, "tallies");
  const names = dataset.files.map(({ name, path }) => [name, path]);
  const { model, tokenizer, groupBy } = setup.setup;
  const fingerprints = [model ?? tokenizer, setup.filterModel].map((used) => used?.fingerprint);
  const path = join(folder, digestOf([buildStamp, names, setup.sources, fingerprints, groupBy, setup.maxProblems]));
  const stamps = dataset.files.map(({ path = "" }) => settledStamp(path));
  const filesState = stamps.includes(undefined) ? undefined : digestOf(stamps);
  const earlier = await readEarlier(path);
  try {
    if (earlier && filesState !== undefined && filesState === earlier.filesState) {
      for await (const { value } of earlier.reader.all()) if ("result" in (value as Frame)) yield value as Outcome;
      return;
    }
    yield* recording(refreshed(work, earlier, context), { folder, path, filesState });
  } finally {
    await earlier?.reader.close();
  }
}

/** Reads it all once, so that damage is found before anything relies on it. */
async function readEarlier(path: string): Promise<Earlier | undefined> {
  const reader = await FrameReader.open(path).catch(() => undefined);
  if (!reader) return undefined;
  const earlier: Earlier = { reader, offsets: new Map(), filesState: undefined };
  try {
    for await (const { value, offset } of reader.all()) {
      const frame = value as Frame;
      if ("filesState" in frame) earlier.filesState = frame.filesState;
      else if (frame.result.value.hash) earlier.offsets.set(frame.result.value.hash, offset);
    }
  } catch {
    // The frames before the damage passed their checksums and still serve.
    earlier.filesState = undefined;
  }
  return earlier;
}

async function* refreshed(work: Work, earlier: Earlier | undefined, context: JobContext): AsyncGenerator<Outcome> {
  const setup = { ...work.setup, setup: { ...work.setup.setup, known: new Set(earlier?.offsets.keys()) } };
  for await (const outcome of mapChunks({ ...work, setup }, context)) {
    const offset = earlier?.offsets.get(outcome.result.value.hash ?? "");
    if (!earlier || offset === undefined) yield outcome;
    else yield { ...outcome, result: ((await earlier.reader.at(offset)).value as Outcome).result };
  }
}

async function* recording(
  outcomes: AsyncIterable<Outcome>,
  { folder, path, filesState }: { folder: string; path: string; filesState: string | undefined },
): AsyncGenerator<Outcome> {
  const temporary = `${path}.${randomUUID()}.tmp`;
  let writer: FrameWriter | undefined;
  let isSound = true;
  let namesFiles = false;
  const attempt = async (step: () => Promise<unknown> | undefined): Promise<void> => {
    try {
      if (isSound) await step();
    } catch {
      isSound = false;
    }
  };
  await attempt(async () => {
    await mkdir(folder, { recursive: true });
    writer = await FrameWriter.create(temporary);
  });
  try {
    for await (const outcome of outcomes) {
      namesFiles ||= Boolean(outcome.result.value.tally?.namesFiles);
      await attempt(() => writer?.write(outcome));
      yield outcome;
    }
    await attempt(async () => {
      await writer?.write({ filesState: namesFiles ? undefined : filesState } satisfies Frame);
      await writer?.close();
      await rename(temporary, path);
      await pruneFolder(folder, CACHE_SIZE_IN_BYTES);
    });
  } finally {
    await writer?.close().catch(() => {});
    await rm(temporary, { force: true }).catch(() => {});
  }
}
