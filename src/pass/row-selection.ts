// Datasets of which a trainer takes only some rows, or some twice. Rows keep their numbers and lines.
import { InputError } from "../contracts/errors";
import type { Control } from "../contracts/job";
import { roundHalfEven } from "../contracts/rounding";
import type { Chunk, ChunkOptions, Dataset } from "../core/datasets/dataset";
import { readChunk } from "../core/datasets/read-chunk";

/** The rows `[start, end)`, from 0. `times` says how often each of them is taken, if not once. */
export interface RowSelection {
  start: number;
  end: number;
  times?: Uint32Array;
}

export async function countRows(dataset: Dataset, atMost = Infinity, control?: Control): Promise<number> {
  let count = dataset.numRows ?? 0;
  if (dataset.numRows !== undefined) return Math.min(count, atMost);
  let done = 0;
  for await (const chunk of dataset.chunks({ columns: [] })) {
    control?.signal.throwIfAborted();
    count += (await readChunk(chunk)).numRows;
    if (count >= atMost) return atMost;
    done += chunk.sizeInBytes;
    control?.progress({ phase: "Counting rows", done, total: dataset.sizeInBytes, unit: "bytes" });
  }
  return count;
}

/** `train[:10%]` as `train` and the rest. */
export function withoutSlice(split: string | undefined): { split?: string; slice?: [string, string] } {
  const [, name, from, to] = /^(\w+)\[(-?[\d_]+%?)?:(-?[\d_]+%?)?\]$/.exec(split?.replaceAll(" ", "") ?? "") ?? [];
  return name ? { split: name, slice: [from ?? "", to ?? ""] } : { split };
}

/** As the `datasets` library reads a slice: one % makes both bounds percentages, each goes to the nearest row, and a half to the even one. */
export async function rowsOfSlice(dataset: Dataset, slice: [string, string] = ["", ""]): Promise<RowSelection> {
  const total = slice.some((bound) => /[-%]/.test(bound)) ? await countRows(dataset) : Infinity;
  const [start = 0, end = Infinity] = slice.map((bound) => {
    if (bound === "") return undefined;
    const given = Number.parseInt(bound.replaceAll("_", ""), 10);
    const row = roundHalfEven(slice.join().includes("%") ? (given * total) / 100 : given);
    return row < 0 ? Math.max(total + row, 0) : row;
  });
  return { start, end };
}

export function withSelection(dataset: Dataset, { start, end, times }: RowSelection): Dataset {
  if (start === 0 && end >= (dataset.numRows ?? Infinity) && !times) return dataset;
  async function* chunks(options: ChunkOptions = {}): AsyncIterable<Chunk> {
    if (options.files?.start) {
      const message = "The config takes only some rows of these files, so they cannot be divided into parts.";
      throw new InputError({ code: "cannot-shard", message, fix: "Run the job whole." });
    }
    let before = 0;
    for await (const chunk of dataset.chunks(options)) {
      before = chunk.rowsBefore ?? before;
      const { numRows } = await readChunk(chunk);
      const timesOf = (row: number): number => (row < start || row >= end ? 0 : (times?.[row - start] ?? 1));
      yield { ...chunk, times: Uint32Array.from({ length: numRows }, (_, index) => timesOf(before + index)) };
      before += numRows;
      if (before >= end) return;
    }
  }
  return { ...dataset, chunks };
}
