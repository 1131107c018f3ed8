import type { LengthTable } from "../contracts/measures";
import { lengthKeeping } from "./summary";

/** Both ends are inside the bin. */
export interface Bin {
  min: number;
  max: number;
  count: number;
  /** The last bin holds the long tail, however wide it is. */
  isTail?: boolean;
}

/** At most `mostBins` bins of one round width, and one more for a tail that would squeeze them. */
export function histogram(table: LengthTable, mostBins: number): Bin[] {
  if (table.length === 0) return [];
  const [shortest] = table[0];
  const [longest] = table[table.length - 1];
  const bulkEnd = lengthKeeping(table, 99) ?? longest;
  const end = longest - shortest > 2 * (bulkEnd - shortest) ? bulkEnd : longest;
  const width = roundWidth((end - shortest) / (mostBins - 1));
  const start = Math.floor(shortest / width) * width;
  const bins = Array.from({ length: Math.floor((end - start) / width) + 1 }, (_, index): Bin => {
    const min = start + index * width;
    return { min, max: min + width - 1, count: 0 };
  });
  const tail: Bin = { min: start + bins.length * width, max: longest, count: 0, isTail: true };
  for (const [length, count] of table) (bins[Math.floor((length - start) / width)] ?? tail).count += count;
  return tail.count > 0 ? [...bins, tail] : bins;
}

/** 1, 2 or 5 times a power of ten. */
function roundWidth(least: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}
