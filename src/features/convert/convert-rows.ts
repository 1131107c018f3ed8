import { gzipSync } from "node:zlib";
import type { Chunk, RowBlock } from "../../core/datasets/dataset";
import { joinSeen, NOTHING_SEEN, type Seen, seenIn } from "../../core/datasets/infer-schema";
import { columnsOfRows, type Field } from "../../core/datasets/schema";
import { encodeBatch } from "../../core/datasets/write";
import type { EncoderSpec } from "../../core/encode/spec";
import { type RewriteOptions, toMessagesRow } from "../../core/records/rewrite";
import type { Shape } from "../../core/records/shape";
import { ByteBuilder } from "../../io/byte-builder";
import { writeJson } from "../../io/json-bytes";
import { field, isObject, type Json, type JsonObject, keysOf, kindOf } from "../../json/value";
import type { ChunkRows } from "../../pass/chunk-rows";
import { definePass, startRows } from "../../pass/pass";
import type { ValueRow } from "../../pass/row";
import type { Source } from "../../pass/source";
import { defineTask } from "../../worker/task";

export interface ConvertSetup extends RewriteOptions {
  target: "jsonl" | "gzip" | "parquet";
  /** A table is read again for Parquet, so the first pass only learns the types of its converted rows. */
  isTable?: boolean;
}

export interface ParquetSetup extends ConvertSetup {
  schema: Field[];
  /** These columns are written as the source stores them. */
  kept: string[];
  source: Omit<Source<Shape | undefined>, "dataset">;
  filterModel?: EncoderSpec;
}

const LINE_FEED = Buffer.from("\n");
const lines = new ByteBuilder();

/** With no shape, rows stay as they are. */
function* convertedRows(
  rows: ChunkRows<Shape | undefined>,
  setup: ConvertSetup,
): Generator<ValueRow & { original?: Json }> {
  const { block, reading: shape } = rows;
  if (shape) {
    for (const { at, value, record } of (rows as ChunkRows).records())
      yield { at, value: toMessagesRow(value, record, shape, setup) ?? value, original: value };
    return;
  }
  for (const index of rows.indexes()) {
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
    chunk(rows: ChunkRows<Shape | undefined>): { jsonl: Uint8Array; seen: Seen; changed: Set<string> } {
      lines.size = 0;
      let seen = NOTHING_SEEN;
      const changed = new Set<string>();
      for (const { value, bytes, original } of convertedRows(rows, setup)) {
        if (!setup.isTable) {
          if (bytes) lines.append(bytes);
          else writeJson(lines, value);
          lines.append(LINE_FEED);
        } else if (isObject(original) && isObject(value)) {
          for (const name of [...keysOf(original), ...keysOf(value)])
            if (!Object.is(field(original, name), field(value, name))) changed.add(name);
        }
        if (setup.target === "parquet") seen = joinSeen(seen, seenIn(value));
      }
      const bytes = lines.take();
      // Archives that follow one another are one archive, so each thread can pack its own part.
      return { jsonl: setup.target === "gzip" ? gzipSync(bytes) : bytes, seen, changed };
    },
  }),
});

/** The rows are those from which the schema was inferred. */
export const parquetTask = defineTask({
  job: "convert",
  phase: "Writing Parquet",
  async start(setup: ParquetSetup) {
    const { schema, kept, source, filterModel } = setup;
    const rowsOf = await startRows({ sources: [source], maxProblems: 1, filterModel });
    return {
      async chunk(block: RowBlock, chunk: Chunk) {
        const rows = [...convertedRows(rowsOf(block, chunk), setup)];
        const columns = columnsOfRows(
          schema,
          rows.map(({ value }) => value as JsonObject),
        );
        for (const [place, cells] of ((await block.storedColumns?.(kept)) ?? []).entries())
          columns[schema.findIndex(({ name }) => name === kept[place])] = rows.map(({ at }) => cells[at.row - 1]);
        return encodeBatch("parquet", schema, columns);
      },
    };
  },
});
