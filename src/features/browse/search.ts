import { searchPattern } from "../../contracts/rows-view";
import type { Row, RowBlock } from "../../core/datasets/dataset";
import { asBuffer } from "../../io/bytes";
import { stringifyJson } from "../../json/stringify";
import { isObject, type Json } from "../../json/value";

/** The text of the first value that matches. Keys are not searched: "content" would find every row. */
export function matchIn({ value, bytes }: Row, pattern: RegExp): string | undefined {
  const visit = (item: Json | undefined): string | undefined => {
    if (item === undefined || item === null) return undefined;
    if (!Array.isArray(item) && !isObject(item)) {
      const text = typeof item === "string" ? item : stringifyJson(item);
      return pattern.test(text) ? text : undefined;
    }
    for (const child of Array.isArray(item) ? item : Object.values(item)) {
      const found = visit(child);
      if (found !== undefined) return found;
    }
    return undefined;
  };
  return visit(value === undefined && bytes ? asBuffer(bytes).toString() : value);
}

/** The indexes of the block's rows that hold the text. */
export function searchBlock(block: RowBlock, search: string): Uint32Array {
  const pattern = searchPattern(search);
  const mayMatch = prefilter(block, search);
  const found: number[] = [];
  for (let index = 0; index < block.numRows; index++) {
    if (mayMatch(index) && matchIn(block.row(index), pattern) !== undefined) found.push(index);
  }
  return new Uint32Array(found);
}

/** Most rows of a JSONL file can be ruled out unparsed, by the longest run of ASCII letters that is searched for. */
function prefilter({ jsonl }: RowBlock, search: string): (index: number) => boolean {
  const word = search.split(/[^a-zA-Z]+/).reduce((longest, run) => (run.length > longest.length ? run : longest));
  if (!jsonl || word.length < 2) return () => true;
  // A letter may be escaped, and the Kelvin sign and the long s fold to ASCII letters.
  const pattern = new RegExp(`${word}|\\\\u(?:00[4-7]|212a|017f)|\xe2\x84\xaa|\xc5\xbf`, "i");
  const text = asBuffer(jsonl.bytes).toString("latin1");
  return (index) => pattern.test(text.slice(jsonl.starts[index], jsonl.ends[index]));
}
