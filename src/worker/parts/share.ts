// Which chunks belong to part I of N: those that start in its share of the dataset's bytes.
import { InputError } from "../../contracts/errors";
import type { Chunk, ChunkOptions, Dataset } from "../../core/datasets/dataset";

/** The place where two parts meet, as the chunks of its file that lie before it. Each of the two finds it for itself. */
export interface Seams {
  start: number;
  end: number;
}

/** `seams` is filled in as the chunks are read. Files outside the share are not opened. */
export function shareOf(dataset: Dataset, index: number, count: number): { dataset: Dataset; seams: Seams } {
  const total = dataset.sizeInBytes;
  if (total === undefined) {
    throw new InputError({
      code: "cannot-shard",
      message: "--shard divides the data by size, and the size of this data is not known.",
      fix: "Save it to a file first.",
    });
  }
  const start = Math.floor((total * index) / count);
  const end = index === count - 1 ? Infinity : Math.floor((total * (index + 1)) / count);
  const seams = { start: 0, end: 0 };

  async function* chunks(options?: ChunkOptions): AsyncIterable<Chunk> {
    let fileEnd = 0;
    for (const [file, { sizeInBytes = 0 }] of dataset.files.entries()) {
      let offset = fileEnd;
      fileEnd += sizeInBytes;
      if (fileEnd <= start || offset >= end) continue;
      for await (const chunk of dataset.chunks({ ...options, files: { start: file, end: file + 1 } })) {
        // The sizes of a compressed file's chunks are estimates, and none may fall outside its file.
        const place = Math.min(offset, fileEnd - 1);
        if (place >= end) break;
        if (end < fileEnd) seams.end++;
        if (place < start) seams.start++;
        else yield chunk;
        offset += chunk.sizeInBytes;
      }
    }
  }
  return { dataset: { ...dataset, sizeInBytes: Math.min(end, total) - start, chunks }, seams };
}
