import { createTokenizer, type TokenizerSpec } from "../../core/tokenizer/load";
import type { ChunkTask } from "../../worker/pool";
import { blockEncoder, type CollateRules, type EncodedBlock } from "./encode-block";

export interface CollateSetup extends CollateRules {
  tokenizer: TokenizerSpec;
}

export const start: ChunkTask<CollateSetup, EncodedBlock> = async (setup) => {
  return { chunk: blockEncoder(await createTokenizer(setup.tokenizer), setup) };
};
