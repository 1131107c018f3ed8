import { columnsOfRows, type Field } from "../../core/datasets/schema";
import { type EncodedBatch, encodeBatch } from "../../core/datasets/write";
import type { JsonObject } from "../../json/value";
import type { ChunkTask } from "../../worker/pool";

/** The rows are those from which the schema was inferred. */
export const start: ChunkTask<Field[], EncodedBatch> = async (schema) => ({
  chunk(block) {
    const rows = Array.from({ length: block.numRows }, (_, index) => block.row(index).value as JsonObject);
    return encodeBatch("parquet", schema, columnsOfRows(schema, rows));
  },
});
