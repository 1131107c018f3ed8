import { InputError, setOption } from "../../contracts/errors";
import type { Control } from "../../contracts/job";
import { formatCount, formatNumber } from "../../contracts/wording";
import type { Dataset } from "../../core/datasets/dataset";
import { readChunk } from "../../core/datasets/read-chunk";
import { TableWriter } from "../../core/datasets/write";
import type { Json } from "../../json/value";
import type { ChunkRows } from "../../pass/chunk-rows";
import { runPassHere } from "../../pass/pass";
import type { PassOptions, PassRun } from "../../pass/pass-run";
import { type Source, sampleOf } from "../../pass/source";

const BATCH_IN_CHARACTERS = 1 << 21;

export interface Slice {
  source: Source;
  /** The source's rows `[start, end)`, from 0. */
  start: number;
  end: number;
}

/** Rows that show the columns. Those of a Parquet file come from the slice, so that no earlier row group is read. */
export async function sampleAt(dataset: Dataset, start: number): Promise<Json[]> {
  if (dataset.format !== "parquet" || start === 0) return sampleOf(dataset);
  for await (const chunk of dataset.chunks({ rows: { start, end: start + 1 } })) {
    const block = await readChunk(chunk);
    const value = block.numRows > 0 ? block.row(0).value : undefined;
    if (value !== undefined) return [value];
  }
  return [];
}

/** Saves the slice's texts for `load_from_disk`. Gives where it really ended, and the hash of its data. */
export async function saveSlice(
  slice: Slice,
  folder: string,
  options: PassOptions,
  control: Control,
): Promise<{ end: number; sha256: string; rows: PassRun<string[]> }> {
  const { start, end } = slice;
  const { numRows = Infinity } = slice.source.dataset;
  if (start > 0 && start >= numRows) throw pastTheEnd(slice, numRows, options.data);
  const last = Math.min(end, numRows);
  const total = last === Infinity ? undefined : last - start;
  const writer = await TableWriter.open(folder, "saved", [{ name: "text", type: "string" }]);
  const textsIn = (chunk: ChunkRows): string[] => [...chunk.texts()].flat();
  const rows = runPassHere(textsIn, slice, { ...options, mayBeEmpty: true }, control);
  try {
    let batch: string[] = [];
    let batchSize = 0;
    for await (const { result: texts } of rows) {
      for (const text of texts) {
        batch.push(text.toWellFormed());
        // Batches follow the texts and not the source's chunks, so every format of one corpus gives the same bytes.
        batchSize += text.length + 4;
        if (batchSize < BATCH_IN_CHARACTERS) continue;
        await writer.write([batch]);
        [batch, batchSize] = [[], 0];
      }
      control.progress(
        rows.numSeen < start
          ? { phase: "Finding the slice", done: rows.numSeen, total: start, unit: "rows" }
          : { phase: "Saving the slice", done: Math.min(rows.numSeen, end) - start, total, unit: "rows" },
      );
    }
    if (start > 0 && rows.numSeen <= start) throw pastTheEnd(slice, rows.numSeen, options.data);
    rows.requireUsable();
    await writer.write([batch]);
    return { end: Math.min(rows.numSeen, end), sha256: await writer.close(), rows };
  } finally {
    await writer.abandon();
  }
}

function pastTheEnd({ start, end }: Slice, numRows: number, data: string): InputError {
  const lastIndex = Math.ceil(numRows / (end - start)) - 1;
  return new InputError({
    code: "slice-past-end",
    message: `The slice starts after ${formatCount(start, "row")}, but the data has only ${formatCount(numRows, "row")}.`,
    fix: lastIndex < 0 ? undefined : `The last shard index of this size is ${formatNumber(lastIndex)}.`,
    action: lastIndex < 0 ? undefined : setOption("shardIndex"),
    at: { file: data },
  });
}
