import type { ArrowChunk } from "./arrow/read";
import type { Chunk, RowBlock } from "./dataset";
import type { ParquetChunk } from "./parquet/read";
import { type CsvChunk, readCsv } from "./text/csv";
import { type JsonChunk, readJson } from "./text/json";
import { type LinesChunk, readLines } from "./text/lines";

export async function readChunk(plannedChunk: Chunk): Promise<RowBlock> {
  const chunk = plannedChunk as LinesChunk | JsonChunk | CsvChunk | ParquetChunk | ArrowChunk;
  switch (chunk.kind) {
    case "jsonl":
    case "text":
      return readLines(chunk);
    case "json":
      return readJson(chunk);
    case "csv":
      return readCsv(chunk);
    case "parquet":
      return (await import("./parquet/read")).readParquet(chunk);
    case "arrow":
      return (await import("./arrow/read")).readArrow(chunk);
  }
}
