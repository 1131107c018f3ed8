import { searchBlock } from "../core/browse/search";
import type { ChunkTask } from "./pool";

export const start: ChunkTask<string, Uint32Array> = async (search) => ({
  chunk: (block) => searchBlock(block, search),
});
