// `--shard I/N`: does one share of a job's chunks and stores their results for `merge`.
import { stat } from "node:fs/promises";
import { refuseOption, withoutSecrets } from "../../contracts/errors";
import type { partJob } from "../../contracts/parts";
import type { Dataset } from "../../core/datasets/dataset";
import { digestOf } from "../../io/digest";
import { FrameWriter } from "../../io/frames";
import type { JobHandler } from "../context";
import { spread } from "../pool";
import { loadSharded } from "../registry";
import { PART_FORMAT_VERSION, type PartFrame, type PartHead, readPart } from "./part-file";
import { shareOf } from "./share";

/** These do not change a result, or are paths, which may differ between machines and whose contents count elsewhere. */
const NOT_PART_OF_IDENTITY = [
  "workers",
  "cache",
  "out",
  "force",
  "data",
  "tokenizer",
  "template",
  "trainerConfig",
  "trainerFiles",
  "mediaDir",
];
const ADDRESSES = ["data", "dataPath", "against"];

export const run: JobHandler<typeof partJob> = async ({ job, options, shard, out, force }, context) => {
  const [index, count] = shard.split("/").map(Number);
  if (index >= count) refuseOption(`--shard ${shard} does not exist: parts count from 0 to ${count - 1}.`);
  if (options.savePath !== undefined)
    refuseOption("--save_path does not go with --shard.", "Redirect what merge prints to the file.");
  const sharded = await loadSharded(job);
  const { plan, work, fingerprint } = await sharded.plan(options, context);
  const { dataset, seams } = shareOf(work.dataset, index, count);
  const stored = storedOptions(options);
  const head: PartHead = {
    type: "tokenloom-part",
    format_version: PART_FORMAT_VERSION,
    job,
    jobVersion: sharded.partVersion,
    index,
    count,
    identity: {
      data: digestOf([dataset.files.map((file) => file.sizeInBytes), (await dataset.sample()).map((row) => row.value)]),
      "tokenizer or template": fingerprint,
      options: digestOf(Object.entries(stored).filter(([name]) => !NOT_PART_OF_IDENTITY.includes(name))),
    },
    files: await localState(dataset),
    options: stored,
    plan,
  };
  const finished = options.cache === false ? undefined : await rowsOfFinished(out, head, force);
  if (finished !== undefined) return { path: out, index, count, num_rows: finished, reused: true };

  const [staged] = await context.declareOutputs([out], { force });
  const writer = await FrameWriter.create(staged);
  const write = (frame: PartFrame): Promise<void> => writer.write(frame);
  try {
    await write(head);
    const finals: unknown[] = [];
    let numRows = 0;
    for await (const outcome of spread({ ...work, dataset }, context, (final) => finals.push(final))) {
      numRows += outcome.numRows;
      await write({ type: "chunk", outcome });
    }
    for (const final of finals) await write({ type: "final", final });
    await write({ type: "tail", numRows, seams });
    return { path: out, index, count, num_rows: numRows, reused: false };
  } finally {
    await writer.close();
  }
};

/** Parts travel between machines, and `merge` needs the data's address only to name it. */
function storedOptions(options: Record<string, unknown>): Record<string, unknown> {
  const shown = (value: unknown): unknown => {
    if (typeof value === "string") return withoutSecrets(value);
    if (Array.isArray(value)) return value.map(shown);
    return typeof value === "object" && value !== null ? storedOptions({ ...value }) : value;
  };
  return Object.fromEntries(
    Object.entries(options).map(([name, value]) => [name, ADDRESSES.includes(name) ? shown(value) : value]),
  );
}

async function localState({ files }: Dataset): Promise<PartHead["files"]> {
  const paths = files.flatMap(({ path }) => path ?? []);
  const stats = await Promise.all(paths.map((path) => stat(path, { bigint: true })));
  return {
    place: digestOf([paths, stats.map(({ ino }) => ino)]),
    times: digestOf(stats.map(({ mtimeNs }) => mtimeNs)),
    changes: digestOf(stats.map(({ ctimeNs }) => ctimeNs)),
  };
}

/** The row count of the file at `path`, if it is this very part and whole. */
async function rowsOfFinished(path: string, wanted: PartHead, force: boolean): Promise<number | undefined> {
  // A part of the first release cannot prove that its data is unchanged, so it is done again where that is allowed.
  const unknown = force ? undefined : wanted.files.changes;
  const key = ({ job, jobVersion, index, count, identity, files }: PartHead): string =>
    digestOf([job, jobVersion, index, count, identity, files.times, files.changes ?? unknown]);
  try {
    for await (const frame of readPart(path)) {
      if (frame.type === "tokenloom-part" && key(frame) !== key(wanted)) break;
      if (frame.type === "tail") return frame.numRows;
    }
  } catch {
    // Missing or damaged: it is written again, which for a file that exists takes --force.
  }
  return undefined;
}
