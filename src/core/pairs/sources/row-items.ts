import type { Problem } from "../../../contracts/problem";
import type { Row } from "../../datasets/dataset";
import { RowFault } from "../../records/row-fault";
import { type Item, NoContext, type SourceRules } from "./item";
import { type GenerationSource, readItems, type Source } from "./source";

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
