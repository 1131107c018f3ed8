// The lengths of packed sequences, as TRL's `pack_dataset` makes them.
import { planRows } from "../../core/sequences/pack";

export interface Packing {
  /** Best fit, longest first; or end to end, cut wherever a sequence is full. */
  strategy: "bfd" | "wrapped";
  /** Each process packs a run of the rows by itself. */
  numProcesses?: number;
}

/** `datasets` maps this many rows at once, and no sequence holds rows of two batches. */
const BATCH_IN_ROWS = 1000;

function inPieces(length: number, capacity: number): number[] {
  return Array.from({ length: Math.ceil(length / capacity) }, (_, piece) =>
    Math.min(length - piece * capacity, capacity),
  );
}

function packBatch(lengths: number[], capacity: number, strategy: Packing["strategy"]): number[] {
  const sum = (all: number[]): number => all.reduce((total, length) => total + length, 0);
  if (strategy === "wrapped") return inPieces(sum(lengths), capacity);
  const pieces = lengths.flatMap((length) => inPieces(length, capacity));
  return planRows(pieces, capacity).map((members) => sum(members.map((index) => pieces[index])));
}

/** A row past the capacity is split. */
export function packedLengths(
  lengths: Uint32Array,
  capacity: number,
  { strategy, numProcesses = 1 }: Packing,
): Uint32Array {
  const packed: number[] = [];
  const [share, rest] = [Math.floor(lengths.length / numProcesses), lengths.length % numProcesses];
  for (let part = 0, start = 0; start < lengths.length; part++) {
    const end = start + share + Number(part < rest);
    for (; start < end; start = Math.min(start + BATCH_IN_ROWS, end)) {
      const batch = [...lengths.subarray(start, Math.min(start + BATCH_IN_ROWS, end))];
      for (const length of packBatch(batch, capacity, strategy)) packed.push(length);
    }
  }
  return Uint32Array.from(packed);
}
