import { createHash } from "node:crypto";
import type { RowBlock } from "../../core/datasets/dataset";
import { createEncoder, type EncoderSpec } from "../../core/encode/create";
import { createTokenizer, type TokenizerSpec } from "../../core/tokenizer/load";
import { definePass } from "../../pass/pass";
import { type ChunkTally, tallyChunk } from "./chunk-tally";

export interface StatsSetup {
  tokenizer: TokenizerSpec;
  /** Without it, contents alone are counted. */
  model?: EncoderSpec;
  /** The hashes of blocks whose tallies are in the cache. Without it nothing is hashed. */
  known?: Set<string>;
  groupBy?: string;
}

/** There is no tally where the hash is a known one. */
export interface StatsChunk {
  hash?: string;
  tally?: ChunkTally;
}

export const statsPass = definePass({
  job: "stats",
  phase: "Counting tokens",
  async start({ tokenizer: spec, model, known, groupBy }: StatsSetup) {
    const encoder = model && (await createEncoder(model));
    const tokenizer = encoder?.tokenizer ?? (await createTokenizer(spec));
    return {
      chunk(rows): StatsChunk {
        const hash = known && !rows.times ? hashOf(rows.block, rows.reading.trainerDataset) : undefined;
        if (hash && known?.has(hash)) return { hash };
        const tally = tallyChunk(rows, tokenizer, encoder, groupBy);
        return { hash: tally.namesFiles ? undefined : hash, tally };
      },
    };
  },
});

/** Covers the file's name and the rows' lines too, since a tally holds positions. */
function hashOf(block: RowBlock, dataset = 0): string | undefined {
  if (!block.jsonl || block.numRows === 0) return undefined;
  const { bytes, starts, ends, lines } = block.jsonl;
  const last = block.numRows - 1;
  const hash = createHash("sha256").update(`${block.row(0).at.file}\n${lines[0]}\n${dataset}\n`);
  return hash.update(bytes.subarray(starts[0], ends[last])).digest("base64");
}
