import type { LengthTable } from "../../src/contracts/measures";
import { histogram } from "../../src/measures/histogram";
import type { Bin } from "../ui/histogram";

/** The lengths where bars start and end. */
export interface Scale {
  edges: number[];
  logarithmic: boolean;
}

/** Bars of one round width, or growing ones where a long tail would squeeze the rest into a corner. */
export function scaleFor(table: LengthTable, mostBins: number): Scale {
  const even = histogram(table, mostBins);
  const last = even.at(-1);
  if (!last) return { edges: [], logarithmic: false };
  if (!last.isTail) return { edges: [...even.map(({ min }) => min), last.max + 1], logarithmic: false };
  const start = Math.floor(Math.log2(Math.max(1, table[0][0])));
  const doublings = Math.log2(last.max + 1) - start;
  const perDoubling = Math.max(1, Math.floor(mostBins / doublings));
  const edges = Array.from({ length: Math.ceil(doublings * perDoubling) + 1 }, (_, step) =>
    Math.round(2 ** (start + step / perDoubling)),
  );
  return { edges: [...new Set(edges)], logarithmic: true };
}

/** A logarithmic scale has no 0, so empty rows count in its first bar. */
export function binsOn({ edges }: Scale, table: LengthTable): Bin[] {
  const bins = edges.slice(1).map((to, index) => ({ from: edges[index], to, count: 0 }));
  let index = 0;
  for (const [length, count] of table) {
    while (length >= bins[index].to) index++;
    bins[index].count += count;
  }
  return bins;
}

export function mergeTables(tables: LengthTable[]): LengthTable {
  const counts = new Map<number, number>();
  for (const [length, count] of tables.flat()) counts.set(length, (counts.get(length) ?? 0) + count);
  return [...counts].sort(([a], [b]) => a - b);
}
