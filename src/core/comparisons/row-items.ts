import type { Problem } from "../../contracts/problem";
import type { Row, RowBlock } from "../datasets/dataset";
import { RowFault } from "../records/row-fault";
import { type Item, NoContext, type SourceRules } from "./item";
import { type GenerationSource, readItems, type Source } from "./source";

/** These take only strings and numbers from a row, so nothing that `JSON.parse` loses can matter. */
const TEXT_ONLY_SOURCES = ["webgpt", "summarize-from-feedback"];

/** Reads a block's rows. An exact reading of one score such as `1.0` would slow down all of its row's token lists. */
export function rowReader(block: RowBlock, source: Source | GenerationSource): (index: number) => Row {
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

/** What a row of a dataset holds, or the problem to report of it. */
export function itemsOfRow(row: Row, source: Source | GenerationSource, rules: SourceRules): Item[] | Problem {
  if (row.problem) return row.problem;
  const items = readItems(row.value, source, rules);
  return items instanceof RowFault ? problemOf(items, row) : items;
}

export function problemOf(fault: RowFault, { at }: Row): Problem {
  const { message, fix, path } = fault;
  const code = fault instanceof NoContext ? "no-context" : "invalid-row";
  return { code, severity: "error", message, fix, at: path === "" ? at : { ...at, path } };
}
