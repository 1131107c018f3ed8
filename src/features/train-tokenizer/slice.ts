import { InputError } from "../../contracts/errors";
import type { Control } from "../../contracts/job";
import { ProblemLog } from "../../contracts/problem-log";
import { formatCount, formatNumber } from "../../contracts/wording";
import type { Dataset, RowBlock } from "../../core/datasets/dataset";
import { readChunk } from "../../core/datasets/read-chunk";
import { TableWriter } from "../../core/datasets/write";
import type { Json } from "../../json/value";
import { sampleOf } from "../../pass/input";
import type { RowsRead } from "../../pass/rows-read";
import { columnsRead, type TextSource, textsOf } from "../../pass/texts";
import { type LooseOutcome, withOrigins } from "../../worker/pool";

const BATCH_IN_CHARACTERS = 1 << 21;

export interface Slice {
  dataset: Dataset;
  source: TextSource;
  /** The source's rows `[start, end)`, from 0. */
  start: number;
  end: number;
  data: string;
  maxProblems: number;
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
  rows: RowsRead,
  control: Control,
): Promise<{ end: number; sha256: string }> {
  const { dataset, source, start, end } = slice;
  if (start > 0 && start >= (dataset.numRows ?? Infinity)) throw pastTheEnd(slice, dataset.numRows as number);
  const last = Math.min(end, dataset.numRows ?? Infinity);
  const total = last === Infinity ? undefined : last - start;
  const writer = await TableWriter.open(folder, "saved", [{ name: "text", type: "string" }]);
  try {
    let batch: string[] = [];
    let batchSize = 0;
    let numSeen = 0;
    for await (const { result: block, origin, numRows } of withOrigins(blocksOf(slice))) {
      control.signal.throwIfAborted();
      const tally = new ProblemLog(slice.maxProblems);
      let [used, skipped] = [0, 0];
      numSeen = Math.min(origin.rowsBefore + numRows, end);
      for (let index = Math.max(start - origin.rowsBefore, 0); index < numSeen - origin.rowsBefore; index++) {
        const [text] = textsOf(block.row(index), source, tally) ?? [];
        if (text === undefined) {
          skipped++;
          continue;
        }
        used++;
        batch.push(text);
        // Batches follow the texts and not the source's chunks, so every format of one corpus gives the same bytes.
        batchSize += text.length + 4;
        if (batchSize < BATCH_IN_CHARACTERS) continue;
        await writer.write([batch]);
        [batch, batchSize] = [[], 0];
      }
      rows.count({ tally }, origin, used, skipped);
      control.progress(
        numSeen < start
          ? { phase: "Finding the slice", done: numSeen, total: start, unit: "rows" }
          : { phase: "Saving the slice", done: numSeen - start, total, unit: "rows" },
      );
      if (numSeen === end) break;
    }
    if (start > 0 && numSeen <= start) throw pastTheEnd(slice, numSeen);
    rows.requireUsable(rows.numUsed);
    await writer.write([batch]);
    return { end: numSeen, sha256: await writer.close() };
  } finally {
    await writer.abandon();
  }
}

async function* blocksOf({ dataset, source, start, end }: Slice): AsyncGenerator<LooseOutcome<RowBlock>> {
  for await (const chunk of dataset.chunks({ columns: columnsRead(source), rows: { start, end } })) {
    const block = await readChunk(chunk);
    const { numRows, numLines } = block;
    yield { result: block, numRows, numLines, file: chunk.file, rowsBefore: chunk.rowsBefore };
  }
}

function pastTheEnd({ start, end, data }: Slice, numRows: number): InputError {
  const lastIndex = Math.ceil(numRows / (end - start)) - 1;
  return new InputError({
    code: "slice-past-end",
    message: `The slice starts after ${formatCount(start, "row")}, but the data has only ${formatCount(numRows, "row")}.`,
    fix: lastIndex < 0 ? undefined : `The last --shard-index of this size is ${formatNumber(lastIndex)}.`,
    at: { file: data },
  });
}
