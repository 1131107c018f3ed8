import type { Problem } from "../contracts/problem";
import { type Item, NoContext, type SourceRules } from "../core/comparisons/item";
import { type GenerationSource, readItems, type Source } from "../core/comparisons/source";
import type { Row, RowBlock } from "../core/datasets/dataset";
import { RowFault } from "../core/records/row-fault";
import type { ChunkRows } from "./chunk-rows";
import { placeIn, readRow, warningsOf } from "./row";

/** These take only strings and numbers from a row, so nothing that `JSON.parse` loses can matter. */
const TEXT_ONLY_SOURCES = ["webgpt", "summarize-from-feedback"];

/** Reads a block's rows. An exact reading of one score such as `1.0` would slow down all of its row's token lists. */
function rowReader(block: RowBlock, source: Source | GenerationSource): (index: number) => Row {
  const { jsonl } = block;
  if (!jsonl || block.numRows === 0 || !TEXT_ONLY_SOURCES.includes(source.name)) return (index) => block.row(index);
  const { file } = block.row(0).at;
  const bytes = Buffer.from(jsonl.bytes.buffer, jsonl.bytes.byteOffset, jsonl.bytes.length);
  return (index) => {
    try {
      const value = JSON.parse(bytes.toString("utf8", jsonl.starts[index], jsonl.ends[index]));
      return { at: { file, row: index + 1, line: jsonl.lines[index] }, value };
    } catch {
      return block.row(index);
    }
  };
}

/** What each row holds, or the problem for which the caller skips it. */
export function* comparisonRows(
  rows: ChunkRows<Source | GenerationSource>,
  rules: SourceRules,
): Generator<{ row: Row; items: Item[] | Problem }> {
  const { block, reading: source } = rows;
  const rowAt = rowReader(block, source);
  for (let index = 0; index < block.numRows; index++) {
    const row = rowAt(index);
    const read = "shape" in source && source.name !== "generations" ? readRow(row, source.shape) : undefined;
    if (row.problem || read?.problem) {
      yield { row, items: (read ?? row).problem as Problem };
      continue;
    }
    if (read) rows.note(...warningsOf(read));
    const items = readItems(row.value, source, rules, read?.record);
    yield { row, items: items instanceof RowFault ? problemOf(items, row) : items };
  }
}

export function problemOf(fault: RowFault, row: Row): Problem {
  const { message, fix, path } = fault;
  const code = fault instanceof NoContext ? "no-context" : "invalid-row";
  return { code, severity: "error", message, fix, at: placeIn(row, path) };
}
