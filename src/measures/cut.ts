import type { LengthTables, RowMeasure } from "../contracts/measures";
import type { LengthOptions } from "../contracts/options";
import type { CutCost } from "../contracts/stats";
import { countAbove, countOf, sumOver } from "./summary";

type Overflow = LengthOptions["overflow"];

/** A row keeps no trained token when this measure of it is over the maximum length. */
export const DECIDES_LOSS = {
  right: "first_trained",
  left: "last_trained_from_end",
  drop: "sequence",
} as const satisfies Record<Overflow, RowMeasure>;

/** Tokens lost and padding take each side of a pair for a sequence of its own. */
export function costOfCut(tables: LengthTables, maxLength: number, overflow: Overflow): CutCost {
  const { sequence = [], shorter_sequence = [] } = tables;
  const sequences = [...sequence, ...shorter_sequence];
  const drops = overflow === "drop";
  const numKept = countOf(sequences) - (drops ? countAbove(sequences, maxLength) : 0);
  const padding = sumOver(sequences, (length) => Math.max(0, maxLength - length));
  return {
    max_length: maxLength,
    num_rows_cut: countAbove(sequence, maxLength),
    num_tokens_lost: sumOver(sequences, (length) => (length <= maxLength ? 0 : drops ? length : length - maxLength)),
    num_rows_losing_all_trained: tables.trained ? countAbove(tables[DECIDES_LOSS[overflow]] ?? [], maxLength) : null,
    num_padding_tokens: padding,
    padding_share: numKept === 0 ? 0 : padding / (numKept * maxLength),
  };
}
