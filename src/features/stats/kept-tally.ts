// What a trainer's own cut keeps. Tables of lengths cannot tell, since a trainer may cut a row in several places.
import type { KeptFigures } from "../../contracts/trainers";
import { countTrained, cut } from "../../core/encode/cut";
import type { EncodedRow } from "../../pass/row";
import type { RowLengths } from "../../pass/row-lengths";

export const noFigures = (): KeptFigures => ({
  num_rows: 0,
  num_dropped: 0,
  num_rows_cut: 0,
  num_rows_losing_all_trained: 0,
  num_sequences: 0,
  total_tokens: 0,
  total_trained_tokens: 0,
  num_tokens_lost: 0,
});

export function addRow(figures: KeptFigures, { sides = [], dropped }: Partial<EncodedRow>): void {
  if (dropped) {
    figures.num_dropped++;
    for (const { ids } of sides) figures.num_tokens_lost += ids.length;
    return;
  }
  let [isCut, losesAll] = [false, false];
  for (const side of sides) {
    const kept = cut(side, { overflow: "right" }) ?? side;
    const numTrained = countTrained(kept) ?? 0;
    figures.total_tokens += kept.ids.length;
    figures.total_trained_tokens += numTrained;
    figures.num_tokens_lost += side.ids.length - kept.ids.length;
    figures.num_sequences += side.isSplit ? (side.kept?.length ?? 1) : 1;
    isCut ||= kept !== side;
    losesAll ||= numTrained === 0 && side.mask?.includes(1) === true;
  }
  figures.num_rows++;
  figures.num_rows_cut += Number(isCut);
  figures.num_rows_losing_all_trained += Number(losesAll);
}

export function addWholeRow(figures: KeptFigures, { sequence = 0, trained = 0 }: RowLengths["lengths"]): void {
  figures.num_rows++;
  figures.num_sequences++;
  figures.total_tokens += sequence;
  figures.total_trained_tokens += trained;
}

export function sumOf(all: KeptFigures[]): KeptFigures {
  const sum = noFigures();
  for (const figures of all) for (const key of Object.keys(sum) as (keyof KeptFigures)[]) sum[key] += figures[key];
  return sum;
}
