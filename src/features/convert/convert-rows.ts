import { gzipSync } from "node:zlib";
import type { RowBlock } from "../../core/datasets/dataset";
import { joinSeen, NOTHING_SEEN, type Seen, seenIn } from "../../core/datasets/infer-schema";
import { columnsOfRows, type Field } from "../../core/datasets/schema";
import { encodeBatch } from "../../core/datasets/write";
import { type RewriteOptions, toMessagesRow } from "../../core/records/rewrite";
import type { Shape } from "../../core/records/shape";
import { stringifyJson } from "../../json/stringify";
import { isObject, type Json, type JsonObject, kindOf } from "../../json/value";
import type { ChunkRows } from "../../pass/chunk-rows";
import { definePass } from "../../pass/pass";
import { defineTask } from "../../worker/task";

export interface ConvertSetup extends RewriteOptions {
  target: "jsonl" | "gzip" | "parquet";
}

const LINE_FEED = Buffer.from("\n");

/** With no shape, rows stay as they are. */
function* convertedRows(
  rows: ChunkRows<Shape | undefined>,
  setup: ConvertSetup,
): Generator<{ value: Json; bytes?: Uint8Array }> {
  const { block, reading: shape } = rows;
  if (shape) {
    for (const { value, record } of (rows as ChunkRows).records())
      yield { value: toMessagesRow(value, record, shape, setup) ?? value };
    return;
  }
  for (let index = 0; index < block.numRows; index++) {
    const row = block.row(index);
    if (row.problem) rows.skip(row.problem);
    else if (setup.target !== "parquet" || isObject(row.value)) yield row;
    else {
      const message = `The row is ${kindOf(row.value)}, and a table holds only objects.`;
      rows.skip({ code: "invalid-row", severity: "error", message, fix: "Write JSONL instead.", at: row.at });
    }
  }
}

export const convertPass = definePass({
  job: "convert",
  phase: "Converting rows",
  start: async (setup: ConvertSetup) => ({
    chunk(rows: ChunkRows<Shape | undefined>): { jsonl: Uint8Array; seen: Seen } {
      const pieces: Uint8Array[] = [];
      let seen = NOTHING_SEEN;
      for (const { value, bytes } of convertedRows(rows, setup)) {
        pieces.push(bytes ?? Buffer.from(stringifyJson(value)), LINE_FEED);
        if (setup.target === "parquet") seen = joinSeen(seen, seenIn(value));
      }
      const bytes = Buffer.concat(pieces);
      // Archives that follow one another are one archive, so each thread can pack its own part.
      return { jsonl: setup.target === "gzip" ? gzipSync(bytes) : bytes, seen };
    },
  }),
});

/** The rows are those from which the schema was inferred. */
export const parquetTask = defineTask({
  job: "convert",
  phase: "Writing Parquet",
  start: async (schema: Field[]) => ({
    chunk(block: RowBlock) {
      const rows = Array.from({ length: block.numRows }, (_, index) => block.row(index).value as JsonObject);
      return encodeBatch("parquet", schema, columnsOfRows(schema, rows));
    },
  }),
});
