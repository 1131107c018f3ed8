import { type CollateRules, type EncodedBlock, encodeBlock } from "../core/pairs/collate/encode-block";
import { createTokenizer, type TokenizerSpec } from "../core/tokenizer/load";
import type { ChunkTask } from "./pool";

export interface CollateSetup extends CollateRules {
  tokenizer: TokenizerSpec;
}

export const start: ChunkTask<CollateSetup, EncodedBlock> = async (setup) => {
  const tokenizer = await createTokenizer(setup.tokenizer);
  return { chunk: (block) => encodeBlock(block, tokenizer, setup) };
};
