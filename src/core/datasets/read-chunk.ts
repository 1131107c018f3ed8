import type { Chunk, RowBlock } from "./dataset";
import { type LinesChunk, readLines } from "./text/lines";

export async function readChunk(chunk: Chunk): Promise<RowBlock> {
  return readLines(chunk as LinesChunk);
}
