// The statistics of one chunk, as plain data that is small enough to store.

import type { StatsReport } from "../../contracts/stats";
import type { KeptFigures } from "../../contracts/trainers";
import type { Encoded, Encoder } from "../../core/encode/encoder";
import { rowId } from "../../core/records/content";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import type { ChunkRows } from "../../pass/chunk-rows";
import { warningsOf } from "../../pass/row";
import { measureRow } from "../../pass/row-lengths";
import { ChunkLengths, type LengthFigures } from "./chunk-lengths";
import { fastRows } from "./fast-path";
import { addToGroups, columnReader, type Groups } from "./groups";
import { addRow, addWholeRow, noFigures } from "./kept-tally";

export type ImageLimits = NonNullable<StatsReport["image_limits"]>;

export interface ChunkTally extends LengthFigures {
  /** With a trainer. */
  kept?: KeptFigures;
  groups?: Groups;
  imageLimits?: ImageLimits;
  /** Whether some row names a file of media, which may change while the row does not. */
  namesFiles?: boolean;
}

export function tallyChunk(rows: ChunkRows, tokenizer: Tokenizer, encoder?: Encoder, groupBy?: string): ChunkTally {
  const { block } = rows;
  const lengths = new ChunkLengths();
  const groups: Groups = new Map();
  const groupOf = groupBy === undefined ? undefined : columnReader(groupBy);
  const fast = groupOf ? undefined : fastRows(block, rows.reading, tokenizer, encoder);
  const kept = encoder?.trainer && noFigures();
  let namesFiles = false;

  function readPlainly(index: number): undefined {
    const read = rows.record(index);
    if (!read) return;
    const { measured, row } = measureRow(read, tokenizer, encoder);
    namesFiles ||= Boolean(row.sides?.some(readsFiles));
    if (kept && measured.failure) return rows.skip(measured.failure.problem);
    if (kept) addRow(kept, row);
    if (row.sides?.length === 0) return rows.drop(row.dropped);
    if (groupOf) addToGroups(groups, groupOf(read.value), measured);
    measured.id = rowId(row.value);
    rows.note(...(measured.failure ? [measured.failure.problem] : warningsOf(row)));
    lengths.add(measured, index, row.at.line);
  }

  for (const index of rows.indexes()) {
    const quick = fast?.(index);
    if (!quick) readPlainly(index);
    else {
      lengths.add(quick, index, block.jsonl?.lines[index]);
      if (kept) addWholeRow(kept, quick.lengths);
    }
  }
  return {
    ...lengths.figures(),
    kept,
    ...(groupOf && { groups }),
    imageLimits: imageLimitsOf(lengths.images, encoder),
    namesFiles,
  };
}

/** A trainer may scale images before the processor does, so another limit of the processor says little there. */
function imageLimitsOf(images: ChunkLengths["images"], encoder?: Encoder): ImageLimits | undefined {
  const limit = encoder?.trainer ? undefined : encoder?.images.processor?.limit;
  if (!limit || images.length === 0) return undefined;
  const { key, value } = limit;
  const total = (most: number): number => images.reduce((sum, { size }) => sum + limit.count(size, most), 0);
  const now = total(value);
  const others = limit.others.filter((other) => other < value);
  return { key, value, others: others.map((other) => ({ value: other, tokens_saved: now - total(other) })) };
}

function readsFiles({ images = [], mediaFaults = [] }: Encoded): boolean {
  return (
    images.some(({ location }) => "path" in location) || mediaFaults.some(({ code }) => code === "image-unreadable")
  );
}
