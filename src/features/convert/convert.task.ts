import { gzipSync } from "node:zlib";
import type { Problem } from "../../contracts/problem";
import { ProblemLog, type ProblemTally } from "../../contracts/problem-log";
import type { Row } from "../../core/datasets/dataset";
import { joinSeen, NOTHING_SEEN, type Seen, seenIn } from "../../core/datasets/infer-schema";
import { toRecord } from "../../core/records/read";
import { type RewriteOptions, toMessagesRow } from "../../core/records/rewrite";
import type { Shape } from "../../core/records/shape";
import { stringifyJson } from "../../json/stringify";
import { isObject, type Json, kindOf } from "../../json/value";
import type { ChunkTask } from "../../worker/pool";

export interface ConvertSetup extends RewriteOptions {
  /** With no shape, rows stay as they are. */
  shape?: Shape;
  target: "jsonl" | "gzip" | "parquet";
  maxProblems: number;
}

export interface Converted {
  jsonl: Uint8Array;
  numWritten: number;
  seen: Seen;
  problems: ProblemTally;
}

const LINE_FEED = Buffer.from("\n");

function convertRow({ at, value, problem }: Row, setup: ConvertSetup): { value: Json } | { problem: Problem } {
  if (problem) return { problem };
  if (setup.shape) {
    const outcome = toRecord(value, setup.shape);
    if ("problem" in outcome)
      return { problem: { ...outcome.problem, at: outcome.path ? { ...at, path: outcome.path } : at } };
    return { value: toMessagesRow(value, outcome.record, setup.shape, setup) ?? value };
  }
  if (setup.target !== "parquet" || isObject(value)) return { value };
  const message = `The row is ${kindOf(value)}, and a table holds only objects.`;
  return { problem: { code: "invalid-row", severity: "error", message, fix: "Write JSONL instead.", at } };
}

export const start: ChunkTask<ConvertSetup, Converted> = async (setup) => ({
  chunk(block) {
    const log = new ProblemLog(setup.maxProblems);
    const pieces: Uint8Array[] = [];
    let seen = NOTHING_SEEN;
    for (let index = 0; index < block.numRows; index++) {
      const source = block.row(index);
      const row = convertRow(source, setup);
      if ("problem" in row) log.add(row.problem);
      else {
        pieces.push((setup.shape ? undefined : source.bytes) ?? Buffer.from(stringifyJson(row.value)), LINE_FEED);
        if (setup.target === "parquet") seen = joinSeen(seen, seenIn(row.value));
      }
    }
    const bytes = Buffer.concat(pieces);
    // Archives that follow one another are one archive, so each thread can pack its own part.
    const jsonl = setup.target === "gzip" ? gzipSync(bytes) : bytes;
    return { jsonl, numWritten: pieces.length / 2, seen, problems: { counts: log.counts, problems: log.problems } };
  },
});
