import { joinSeen, NOTHING_SEEN, schemaOf, seenIn } from "../../core/datasets/infer-schema";
import { columnsOfRows, type Field } from "../../core/datasets/schema";
import { TableWriter } from "../../core/datasets/write";
import { parseJson } from "../../json/parse";
import type { JsonObject } from "../../json/value";

function rowsOf(piece: Buffer): JsonObject[] {
  return piece
    .toString()
    .split("\n")
    .slice(0, -1)
    .map((line) => parseJson(line) as JsonObject);
}

/** For a file with no rows, which must still have columns. */
const PROMPT_ONLY: Field[] = [{ name: "prompt", type: "string" }];

/** `pieces` gives whole JSONL lines, and is called twice: any message may add a field to the schema. */
export async function writeLinesAsParquet(path: string, pieces: () => Iterable<Buffer>): Promise<void> {
  let seen = NOTHING_SEEN;
  for (const piece of pieces()) for (const row of rowsOf(piece)) seen = joinSeen(seen, seenIn(row));
  const schema = seen === NOTHING_SEEN ? PROMPT_ONLY : schemaOf(seen);
  const writer = await TableWriter.open(path, "parquet", schema);
  try {
    for (const piece of pieces()) await writer.write(columnsOfRows(schema, rowsOf(piece)));
    await writer.close();
  } finally {
    await writer.abandon();
  }
}
