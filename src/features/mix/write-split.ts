// Writes one split's shuffled rows in the mix's format.

import { rm, writeFile } from "node:fs/promises";
import { setImmediate as letMessagesIn } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import type { MixOptions } from "../../contracts/mix";
import type { RowBlock } from "../../core/datasets/dataset";
import { joinSeen, NOTHING_SEEN, schemaOf, seenIn, storedAsJsonWarning } from "../../core/datasets/infer-schema";
import { openDataset } from "../../core/datasets/open";
import { columnsOfRows, type Field } from "../../core/datasets/schema";
import { encodeBatch, TableWriter } from "../../core/datasets/write";
import { openSequenceFile } from "../../core/sequences/sequence-file";
import { SequenceList } from "../../core/sequences/sequences";
import { SplitWriter } from "../../core/sequences/split-writer";
import { writePieces } from "../../io/file-writer";
import { fileSource } from "../../io/local";
import type { JsonObject } from "../../json/value";
import type { JobContext } from "../../worker/context";
import { mapChunks } from "../../worker/pool";
import { defineTask } from "../../worker/task";
import { withBase64, withBytes } from "./output-row";
import type { MixFormat, OutputFile } from "./outputs";
import { loadSequences } from "./stored-sequences";

export interface SplitToWrite {
  pieces: Iterable<Buffer>;
  sizeInBytes: number;
  file: OutputFile;
  format: MixFormat;
}

async function* withProgress({ pieces, sizeInBytes }: SplitToWrite, context: JobContext): AsyncIterable<Buffer> {
  let done = 0;
  for (const piece of pieces) {
    await letMessagesIn();
    context.signal.throwIfAborted();
    done += piece.length;
    context.progress({ phase: "Writing the mix", done, total: sizeInBytes, unit: "bytes" });
    yield piece;
  }
}

/** Gives the number of rows, which packing makes fewer. */
export async function writeSequences(
  split: SplitToWrite,
  { packTo, tags }: { packTo?: number; tags: { column: string; names: string[] } },
  context: JobContext,
): Promise<number> {
  const format = split.format === "gzip" ? "jsonl" : split.format;
  const writer = new SplitWriter(
    await openSequenceFile(split.file.staged, { format, packed: Boolean(packTo), tags }),
    packTo,
  );
  const list = new SequenceList();
  try {
    for await (const piece of withProgress(split, context)) {
      list.clear();
      loadSequences(piece, list);
      writer.add(list.sequences, 0, list.numRows);
      await writer.writeIfFull();
    }
    await writer.close();
    return writer.numRows;
  } finally {
    await writer.abandon();
  }
}

export async function writeJsonl(split: SplitToWrite, holdsBytes: boolean, context: JobContext): Promise<void> {
  async function* pieces(): AsyncIterable<Buffer> {
    for await (const piece of withProgress(split, context)) {
      const text = holdsBytes ? Buffer.from(withBase64(piece.toString())) : piece;
      yield split.format === "gzip" ? gzipSync(text) : text;
    }
  }
  await writePieces(split.file.staged, pieces());
  if (!holdsBytes) return;
  const message = "JSONL has no bytes, so those that are not UTF-8 become Base64.";
  const at = { file: split.file.path };
  context.warn({ code: "type-changed", severity: "warning", message, fix: "Write Parquet to keep them.", at });
}

function rowsOf(block: RowBlock, holdsBytes: boolean): JsonObject[] {
  const rows = Array.from({ length: block.numRows }, (_, index) => block.row(index).value ?? null);
  return (holdsBytes ? rows.map(withBytes) : rows) as JsonObject[];
}

const typesTask = defineTask({
  job: "mix",
  phase: "Choosing the columns' types",
  start: async (holdsBytes: boolean) => ({
    chunk: (block) => rowsOf(block, holdsBytes).reduce((seen, row) => joinSeen(seen, seenIn(row)), NOTHING_SEEN),
  }),
});

const parquetTask = defineTask({
  job: "mix",
  phase: "Writing Parquet",
  start: async ({ schema, holdsBytes }: { schema: Field[]; holdsBytes: boolean }) => ({
    chunk: (block) => encodeBatch("parquet", schema, columnsOfRows(schema, rowsOf(block, holdsBytes))),
  }),
});

/** Loaders want one schema for all splits, and it is known only from all rows, which wait as JSONL until then. */
export async function writeParquet(
  splits: SplitToWrite[],
  holdsBytes: boolean,
  { workers }: Pick<MixOptions, "workers">,
  context: JobContext,
): Promise<void> {
  const waiting = [];
  let seen = NOTHING_SEEN;
  for (const split of splits) {
    const path = `${split.file.staged}.rows`;
    await writeFile(path, withProgress(split, context));
    const dataset = await openDataset([await fileSource(path)], { isJsonl: true });
    for await (const { result } of mapChunks({ task: typesTask, setup: holdsBytes, dataset, workers }, context))
      seen = joinSeen(seen, result);
    waiting.push({ path, dataset, file: split.file });
  }
  const schema = schemaOf(seen);
  const warning = storedAsJsonWarning(schema, splits[0].file.path);
  if (warning) context.warn(warning);
  for (const { path, dataset, file } of waiting) {
    const writer = await TableWriter.open(file.staged, "parquet", schema);
    try {
      const work = { task: parquetTask, setup: { schema, holdsBytes }, dataset, workers };
      for await (const { result } of mapChunks(work, context)) await writer.append(result);
      await writer.close();
    } finally {
      await writer.abandon();
    }
    await rm(path);
  }
}
