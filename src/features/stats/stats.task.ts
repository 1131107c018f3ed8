import { createHash } from "node:crypto";
import type { RowBlock } from "../../core/datasets/dataset";
import type { Shape } from "../../core/records/shape";
import { createMeter, type MeterSpec } from "../../pass/meter";
import type { ChunkTask } from "../../worker/pool";
import { type ChunkTally, tallyChunk } from "./chunk-tally";

export interface StatsSetup {
  shape: Shape;
  meter: MeterSpec;
  maxProblems: number;
  /** The hashes of blocks whose tallies are in the cache. Without it nothing is hashed. */
  known?: Set<string>;
}

/** There is no tally where the hash is a known one. */
export interface StatsChunk {
  hash?: string;
  tally?: ChunkTally;
}

export const start: ChunkTask<StatsSetup, StatsChunk> = async ({ shape, meter: spec, maxProblems, known }) => {
  const meter = await createMeter(spec);
  return {
    chunk(block) {
      const hash = known && hashOf(block);
      return hash && known?.has(hash) ? { hash } : { hash, tally: tallyChunk(block, shape, meter, maxProblems) };
    },
  };
};

/** Covers the file's name and the rows' lines too, since a tally holds positions. */
function hashOf(block: RowBlock): string | undefined {
  if (!block.jsonl || block.numRows === 0) return undefined;
  const { bytes, starts, ends, lines } = block.jsonl;
  const last = block.numRows - 1;
  const hash = createHash("sha256").update(`${block.row(0).at.file}\n${lines[0]}\n`);
  return hash.update(bytes.subarray(starts[0], ends[last])).digest("base64");
}
