import { blockEncoder, type CollateRules, type EncodedBlock } from "../core/pairs/collate/encode-block";
import { createTokenizer, type TokenizerSpec } from "../core/tokenizer/load";
import type { ChunkTask } from "./pool";

export interface CollateSetup extends CollateRules {
  tokenizer: TokenizerSpec;
}

export const start: ChunkTask<CollateSetup, EncodedBlock> = async (setup) => {
  return { chunk: blockEncoder(await createTokenizer(setup.tokenizer), setup) };
};
